"""One page of a PDF, through PDFium: its words and where they are, which of them show, and its pictures."""

import ctypes
import io
import math
import re
import unicodedata
from base64 import b64encode
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium
from PIL import ImageFilter, ImageStat
from pypdfium2 import raw

from adapters.formats.documents.pdf.contents import Annotations, Box, Page
from adapters.formats.documents.pdf.letter_spacing import closed_up
from adapters.formats.documents.pdf.rules import Rules, around, lines_in
from adapters.formats.documents.picture_sizes import A4_POINTS, is_large

# PDFium marks a hyphen at a line's end so, and leaves the line break out.
_WORD = re.compile(r"(\n)|[^\s\x02\ufffe]+([\x02\ufffe])?")
# Private-use glyphs are lost letters, but for the bullets of symbol fonts.
_LOST = re.compile("[\x00\ufffd\ue000-\uefff\uf100-\uf8ff]")
_NO_INK = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_SYMBOLS = ("Sm", "Sc", "So", "Co")
_ORDINALS = ("a", "o", "ª", "º")
_LEAST_CONTRAST = 8
_LEAST_HEIGHT = 1.5
_LONGEST_SIDE = 2000
_STRUCK, _HIDDEN = "struck out", "hidden"  # As in `document`, whose imports would slow the start of this process.


def read_page(page: Any, notes: Annotations, *, for_ocr: bool) -> Page:
    view, text = _View(page, notes), page.get_textpage()
    count = text.count_chars()
    characters = text.get_text_range(errors="replace")
    if len(characters) != count:
        characters = "".join(chr(raw.FPDFText_GetUnicode(text.raw, index)) for index in range(count))
    width, height = page.get_size()
    found = Page(width, height, lines=[line for line in _lines(text, characters, view) if line])
    found.closed_up = closed_up(text, characters)
    found.is_garbled = bool(_LOST.search(characters)) or any(
        raw.FPDFText_HasUnicodeMapError(text.raw, index) == 1 for index in range(count)
    )
    # A scan may still carry a stamp or a page number as text.
    letters = sum(_letters(word) for line in found.lines for word in line)
    share = view.pictured / max(found.width * found.height, 1)
    found.has_ocr_layer = view.letters_on_pictures >= 100
    found.is_scanned = not found.has_ocr_layer and (
        (letters < 500 and share > 0.5)
        or (letters < 200 and view.drawings > 400)
        or (not letters and (share > 0 or view.drawings > 50 or (not notes.shown and view.has_detail())))
    )
    found.has_large_picture = is_large(max(share, view.pictured / A4_POINTS), view.pixels) or view.has_outlines
    if for_ocr and (found.is_scanned or found.has_large_picture) and not found.has_ocr_layer:
        found.drawn = view.without_text()
    return found


def _letters(word: list[list[Any]]) -> int:
    """Those that show, and the space after them."""
    count = sum(len(part[0]) for part in word if part[-1] != _HIDDEN)
    return count and count + 1


def _lines(text: Any, characters: str, view: "_View") -> Iterator[list[list[list[Any]]]]:
    line: list[list[list[Any]]] = []
    before = (0.0, 0.0, 0.0, 0.0)
    for found in _WORD.finditer(characters):
        if not found[1]:
            box = _box(text, view, *found.span())
            # PDFium keeps to one line where the baselines of two columns differ only a little.
            if line and box[2] < before[0] and box[1] - before[1] > 0.2 * (box[3] - box[1]):
                yield line
                line = []
            parts = list(_parts(text, found, box, view))
            # A full stop or a dash is too small to tell by, and goes with the word that it is in or after.
            told = [part for part in parts if _is_telling(part[0])] or (line[-1][-1:] if line else parts)
            how = told[0][-1]
            for part in parts:
                how = part[-1] = part[-1] if _is_telling(part[0]) else how
            line.append(parts)
            before = box
        if found[1] or found[2]:
            yield line
            line = []
    yield line


def _parts(text: Any, found: re.Match[str], box: Box, view: "_View") -> Iterator[list[Any]]:
    """A word's colour or size can change only where another text object starts."""
    word = found[0][:-1] + "\u00ad" if found[2] else found[0]
    is_sideways = view.is_sideways(raw.FPDFText_GetCharAngle(text.raw, found.start()))

    def address(index: int) -> bytes:
        return bytes(raw.FPDFText_GetTextObject(text.raw, index))

    runs = [list(range(*found.span()))]
    if address(found.start()) != address(found.end() - 1):
        apart = [list(run) for _, run in groupby(runs[0], address)]
        # The text that is laid over a scan does not match it letter for letter.
        if not all(_is_inkless(raw.FPDFText_GetTextObject(text.raw, run[0])) for run in apart):
            runs = apart
    for run in runs:
        part = word[run[0] - found.start() :][: len(run)].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        own = _box(text, view, run[0], run[-1] + 1) if len(runs) > 1 else box
        text_object = raw.FPDFText_GetTextObject(text.raw, run[0])
        if view.hides(part, own, text_object):
            how = _HIDDEN
        else:
            # TeX raises and underlines an ordinal mark, which puts that line at the middle of its word.
            is_ordinal = part in _ORDINALS and box[3] - own[3] > 0.2 * (box[3] - box[1])
            how = _STRUCK if view.strikes(box if is_ordinal else own, box, is_sideways=is_sideways) else ""
        yield [part, *(round(edge, 1) for edge in own), how]


def _box(text: Any, view: "_View", start: int, end: int) -> Box:
    return view.shown(around(text.get_charbox(start, loose=True), text.get_charbox(end - 1, loose=True)))


def _is_telling(text: str) -> bool:
    """Whether it has a letter, a digit or a symbol, such as a tick. A symbol font's are of private use."""
    return any(one.isalnum() or one in "%#&@?!" or unicodedata.category(one) in _SYMBOLS for one in text)


def _is_inkless(text_object: Any) -> bool:
    return raw.FPDFTextObj_GetTextRenderMode(text_object) in _NO_INK


class _View:
    """The page as it is drawn. A word shows if it leaves a mark there, however it may have been hidden."""

    def __init__(self, page: Any, notes: Annotations) -> None:
        self._page = page
        self._matrix = _to_display(page)
        self._scale = min(1.25, _LONGEST_SIDE / max(*page.get_size(), 1))
        self._image = page.render(self._scale, grayscale=True, may_draw_forms=False).to_pil()
        self._strikes = [self.shown(box) for box in notes.strikes]
        self._pictures = {self.shown(box) for box in notes.pictures}
        self._rules = Rules()
        self._is_turned = page.get_rotation() in (90, 270)
        self._texts: list[Any] = []
        self.drawings = self.pixels = self.letters_on_pictures = self._curved = 0
        self._pale = 0.0
        self._survey()
        for stroke in notes.strokes:
            self._rules.add(self.shown(stroke))
        self.pictured = sum((right - left) * (bottom - top) for left, top, right, bottom in self._pictures)

    @property
    def has_outlines(self) -> bool:
        """A letter that was turned into a shape has some twenty segments. A watermark's are large and pale."""
        return self._curved > 10_000 or self._pale > 0.03 * A4_POINTS

    def shown(self, box: Any) -> Box:
        left, top, right, bottom = self._matrix.on_rect(*box)
        return left, top, right, bottom

    def _survey(self) -> None:
        matrices = [pdfium.PdfMatrix()]
        for found in self._page.get_objects():
            # What is inside a form is measured in the form's own space.
            del matrices[found.level + 1 :]
            if found.type == raw.FPDF_PAGEOBJ_FORM:
                matrices.append(found.get_matrix().multiply(matrices[-1]))
            elif found.type == raw.FPDF_PAGEOBJ_TEXT:
                self._texts.append(found)
            elif found.type == raw.FPDF_PAGEOBJ_IMAGE:
                self._pictures.add(self.shown(matrices[-1].on_rect(*found.get_bounds())))
                width, height = found.get_px_size()
                self.pixels = max(self.pixels, width * height)
            elif found.type == raw.FPDF_PAGEOBJ_PATH:
                self.drawings += 1
                segments = raw.FPDFPath_CountSegments(found.raw)
                self._curved += segments if segments > 8 else 0
                left, top, right, bottom = box = self.shown(matrices[-1].on_rect(*found.get_bounds()))
                if segments > 20 and min(right - left, bottom - top) > 40 and _is_pale(found):
                    self._pale += (right - left) * (bottom - top)
                lines = lines_in(found, matrices[-1].multiply(self._matrix))
                for line in [box] if lines is None else lines:
                    self._rules.add(line)

    def is_sideways(self, angle: float) -> bool:
        return abs(math.cos(angle) if self._is_turned else math.sin(angle)) > 0.9

    def hides(self, word: str, box: Box, text_object: Any) -> bool:
        if _is_inkless(text_object):
            # That is how the text of a scan is laid over it.
            if not any(_holds_the_middle(picture, box) for picture in self._pictures):
                return True
            if self._has_ink(box):
                self.letters_on_pictures += len(word) + 1
        left, top, right, bottom = box
        if bottom - top < _LEAST_HEIGHT:
            return True
        edge = min((bottom - top) / 5, (right - left) / 3)
        if self._has_ink((left + edge, top, right - edge, bottom)):
            return False
        # Ink at its very edges may be a neighbour's, so its colour decides.
        may_show = self._has_ink(box) or _may_lack_glyphs(word, text_object)
        return not (may_show and self._differs_from_background(box, text_object))

    def _differs_from_background(self, box: Box, text_object: Any) -> bool:
        raw.FPDFPageObj_GetFillColor(text_object, *(colour := [ctypes.c_uint() for _ in "RGBA"]))
        red, green, blue, alpha = (one.value for one in colour)
        sides = zip(box, self._image.size * 2, strict=True)
        behind = ImageStat.Stat(self._image.crop([min(max(round(at * self._scale), 0), most) for at, most in sides]))
        return bool(abs(0.3 * red + 0.59 * green + 0.11 * blue - behind.median[0]) * alpha / 255 >= _LEAST_CONTRAST)

    def strikes(self, part: Box, word: Box, *, is_sideways: bool) -> bool:
        is_marked = any(_holds_the_middle(one, part) for one in self._strikes)
        return is_marked or self._rules.strike(part, word, is_sideways=is_sideways)

    def _has_ink(self, box: Box) -> bool:
        """Only the middle of its height counts, which the lines above and below do not reach."""
        left, top, right, bottom = (edge * self._scale for edge in box)
        margin, (width, height) = (bottom - top) / 4, self._image.size
        across = max(int(left), 0), min(int(right) + 1, width)
        down = max(int(top + margin), 0), min(int(bottom - margin) + 1, height)
        if across[0] >= across[1] or down[0] >= down[1]:
            return False
        darkest, lightest = self._image.crop((across[0], down[0], across[1], down[1])).getextrema()
        return bool(lightest - darkest >= _LEAST_CONTRAST)

    def has_detail(self) -> bool:
        """Whether more is drawn on it than a frame or a few rules."""
        edges = self._image.filter(ImageFilter.FIND_EDGES).histogram()
        return bool(sum(edges[64:]) > 0.02 * sum(edges))

    def without_text(self) -> str:
        for found in self._texts:
            raw.FPDFPageObj_SetIsActive(found.raw, False)
        scale = min(3, _LONGEST_SIDE / max(*self._page.get_size(), 1))
        self._page.render(scale, grayscale=True).to_pil().save(png := io.BytesIO(), "PNG", compress_level=1)
        return b64encode(png.getvalue()).decode()


def _to_display(page: Any) -> Any:
    """From the page's own coordinates to those of the page as it is shown: cropped, turned, and from the top."""
    left, bottom, right, top = page.get_bbox()
    return pdfium.PdfMatrix(
        *{
            0: (1, 0, 0, -1, -left, top),
            90: (0, 1, 1, 0, -bottom, -left),
            180: (-1, 0, 0, 1, right, -bottom),
            270: (0, -1, -1, 0, top, right),
        }[page.get_rotation()]
    )


def _is_pale(path: Any) -> bool:
    """Whether it is filled so that text can be read over it."""
    mode, stroked, colour = ctypes.c_int(), ctypes.c_int(), [ctypes.c_uint() for _ in "RGBA"]
    raw.FPDFPath_GetDrawMode(path.raw, mode, stroked)
    raw.FPDFPageObj_GetFillColor(path.raw, *colour)
    *channels, alpha = (one.value for one in colour)
    return mode.value != raw.FPDF_FILLMODE_NONE and min(channels) < 250 and (min(channels) > 150 or alpha < 255)


def _holds_the_middle(outer: Box, inner: Box) -> bool:
    return outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2] and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]


def _may_lack_glyphs(word: str, text_object: Any) -> bool:
    """PDFium brings Latin fonts. Any other that the file leaves out is drawn only if this machine has it."""
    return max(word) > "\u024f" and raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(text_object)) == 0
