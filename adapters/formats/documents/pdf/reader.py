"""PDF: the text of its pages in the order of reading, and then their margins, annotations and forms."""

import io
import json
import os
import subprocess
import sys
from base64 import b64decode
from itertools import pairwise
from pathlib import Path

from lxml import etree
from PIL import Image

import adapters
from adapters.formats.document import Document
from adapters.formats.documents import ocr
from adapters.formats.documents.layout import SOFT_HYPHEN, Line, mend_hyphens, reading_order, text_of
from adapters.formats.documents.parts import Parts, add_section, name_of, parse_xml
from adapters.formats.documents.pdf.close_columns import close_columns
from adapters.formats.documents.pdf.contents import Annotations, Objects, Page
from adapters.formats.documents.pdf.late_words import with_ends_joined, with_gaps_filled
from adapters.formats.documents.pdf.page_breaks import Leaf, bridges, split_cells, take_margins
from adapters.formats.documents.pdf.word_parts import whole_words, without_footnote_marks
from adapters.machine import KILLED, raise_if_stopped_from_outside, starting
from application.ports.files import Unreadable

_TIMEOUT_SECONDS = 300
_END = "·"
"""Ends a passage of the markup, so that no phrase runs on into the next."""
_XFA_SETTINGS = {"config", "localeSet", "xmpmeta", "connectionSet", "PDFSecurity", "signature", "xfdf"}


def read_pdf(content: bytes) -> Document:
    pages, objects = _contents(content)
    parts = Parts(document := Document())
    recognised = [_recognised(page) for page in pages]
    _add_pages(document, pages, recognised)
    for number, notes in enumerate(objects.pages, 1):
        add_section(document, f"page {number}, comments and fields", notes.shown)
        add_section(document, f"page {number}, comments and fields", notes.hidden, hidden=True)
    _add_objects(parts, objects)
    if not (any(map(str.strip, document.lines)) or document.embedded):
        raise Unreadable(f"It has no text layer, as a scanned document has none. {_why_unread(pages)}")
    _report_pages(document, pages, recognised)
    return document


def _contents(content: bytes, *, was_killed: bool = False) -> tuple[list[Page], Objects]:
    command = [sys.executable, "-P", "-m", f"{__package__}.child", str(ocr.MAX_PICTURES if ocr.is_on() else 0)]
    folders = filter(None, [os.environ.get("PYTHONPATH"), str(Path(adapters.__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    try:
        with starting("The PDF reader"):
            done = subprocess.run(
                command, input=content, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True, env=environment
            )
    except subprocess.SubprocessError as error:
        # The system may have killed the process for another's memory, so only a second death is the file's.
        if (status := getattr(error, "returncode", 0)) != KILLED:
            raise_if_stopped_from_outside("The PDF reader", status)
        elif not was_killed:
            return _contents(content, was_killed=True)
        raise Unreadable(f"It is damaged, or takes more than {_TIMEOUT_SECONDS} seconds or 2 GiB to read.") from None
    answer = json.loads(done.stdout)
    if "error" in answer:
        locked = "password" in answer["error"].lower() or "security" in answer["error"].lower()
        raise Unreadable("It is encrypted. Save it without a password." if locked else "It is damaged.")
    notes = [Annotations(**one) for one in answer["objects"]["pages"]]
    return [Page(**page) for page in answer["pages"]], Objects(**answer["objects"] | {"pages": notes})


def _recognised(page: Page) -> list[Line] | None:
    """What OCR reads in the page's pictures and drawings, in the page's own measure."""
    if not page.drawn:
        return None
    image = Image.open(io.BytesIO(b64decode(page.drawn))).convert("RGB")
    lines, scale = ocr.recognise(image), page.width / image.width
    return lines and [[word.scaled(scale) for word in line] for line in lines]


def _add_pages(document: Document, pages: list[Page], recognised: list[list[Line] | None]) -> None:
    drawn = [with_gaps_filled([whole_words(line) for line in page.lines]) for page in pages]
    leaves = [
        Leaf(page.width, page.height, lines + (more or []))
        for page, lines, more in zip(pages, drawn, recognised, strict=True)
    ]
    margins, others = take_margins(leaves), []
    cells = [column for pair in pairwise(leaves) for column in split_cells(*pair)]
    close = [columns for leaf in leaves for columns in close_columns(leaf.lines)]
    for leaf in leaves:
        leaf.lines, other = reading_order(leaf.lines)
        others += [other] * bool(other)
    for number, lines in enumerate(mend_hyphens([leaf.lines for leaf in leaves]), 1):
        document.add(f"page {number}", [text_of(line) for line in lines] or [""])
    for number, lines in enumerate(margins, 1):
        if lines:
            document.add(f"page {number}, header or footer", ["", *map(text_of, lines)])
    # A line that was taken for a margin may belong to the sentence beside it.
    edges = [edge for lines, taken in zip(drawn, margins, strict=True) if taken for edge in (lines[:4], lines[-4:])]
    joined = [together for lines in drawn if len(together := with_ends_joined(lines)) < len(lines)]
    bare = [with_gaps_filled(without_footnote_marks(page.lines)) for page in pages]
    others += [lines for page in bare for lines in (*reading_order(page), *close_columns(page)) if lines]
    for lines in (*others, *close, *joined, *bridges(leaves), *cells, *edges):
        passage = "\n".join([*map(text_of, mend_hyphens([lines])[0]), _END])
        # A search drops the soft hyphens of markup, and a split word may have a real hyphen.
        document.add_markup(*dict.fromkeys([passage, passage.replace(SOFT_HYPHEN, "-")]))
    document.add_markup(*dict.fromkeys(f"{passage}\n{_END}" for page in pages for passage in page.closed_up))


def _add_objects(parts: Parts, objects: Objects) -> None:
    document = parts.document
    document.add_markup(*dict.fromkeys(objects.unseen))
    document.embedded += [(name, b64decode(content)) for name, content in objects.attached]
    for name, content in objects.unknown:
        parts.add_unknown(name, b64decode(content))
    if objects.problem:
        document.report(objects.problem)
    if objects.damaged_page:
        document.report(f"Page {objects.damaged_page} is damaged, so that some of its text may be lost.")
    if objects.xfa:
        _add_xfa(parts, b64decode(objects.xfa), is_dynamic=objects.is_dynamic)


def _add_xfa(parts: Parts, content: bytes, *, is_dynamic: bool) -> None:
    """A static form repeats what the pages show. A dynamic one makes its pages as it opens."""
    try:
        packets = [packet for packet in parse_xml(content) if name_of(packet) not in _XFA_SETTINGS]
    except etree.XMLSyntaxError:
        parts.document.report("Its XFA form is damaged, and is not read.")
        return
    for packet in packets:
        is_data = name_of(packet) == "datasets"
        if is_dynamic or name_of(packet) != "template":
            add_section(
                parts.document, "form", list(parts.texts_in("XFA", packet)), hidden=not (is_dynamic and is_data)
            )
    if is_dynamic:
        parts.document.report(
            "It is a dynamic XFA form, of which only the data and labels are read. Print it to a PDF."
        )


def _report_pages(document: Document, pages: list[Page], recognised: list[list[Line] | None]) -> None:
    why = _why_unread(pages)
    read = [(number, page, lines) for number, (page, lines) in enumerate(zip(pages, recognised, strict=True), 1)]
    unread = [(number, page) for number, page, lines in read if lines is None and not page.has_ocr_layer]
    if scanned := [number for number, page in unread if page.is_scanned]:
        document.report(f"Page {scanned[0]} is scanned or drawn, with no text layer. {why}")
    if garbled := [number for number, page, _ in read if page.is_garbled]:
        document.report(f"Page {garbled[0]} has glyphs that could not be decoded.")
    if pictured := [number for number, page in unread if page.has_large_picture and not page.is_scanned]:
        document.warn(f"Page {pictured[0]} has a picture that is large enough to hold a page of text. {why}")
    elif empty := [number for number, _, lines in read if lines == []]:
        document.warn(f"Page {empty[0]} has a picture that is large enough to hold a page of text. {ocr.FOUND_NOTHING}")
    if any(lines or page.has_ocr_layer for _, page, lines in read):
        document.warn(ocr.CAUTION)


def _why_unread(pages: list[Page]) -> str:
    return ocr.why_unread(is_past_limit=sum(bool(page.drawn) for page in pages) >= ocr.MAX_PICTURES)
