"""From bytes to text, for files as people save them."""

import codecs
import re

from application.ports.files import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UTF8_CHARACTER = re.compile(rb"[\xc3-\xd7][\x80-\xbf]|[\xe1-\xec][\x80-\xbf]{2}")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_SAMPLE = 1 << 20


class Binary(Unreadable):
    pass


def decode(content: bytes) -> tuple[bytes, str | None]:
    """UTF-8 with LF line ends, and a sentence on what could not be decoded, if anything."""
    text, problem = _as_utf8(content)
    if b"\x00" in text:
        raise Binary("It holds binary data, not text.")
    text = text.removeprefix(codecs.BOM_UTF8)
    return (text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text), problem


def _as_utf8(content: bytes) -> tuple[bytes, str | None]:
    if wide := _wide_encoding(content):
        try:
            return content.decode(wide).encode(), None
        except UnicodeDecodeError:
            raise Binary(f"It starts as {wide.upper()} text does, but is damaged or binary.") from None
    if content.isascii() or b"\x00" in content:
        return content, None
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if content.startswith(codecs.BOM_UTF8) or _UTF8_CHARACTER.search(content):
            line = content.count(b"\n", 0, error.start) + 1
            return content.decode(errors="replace").encode(), f"It is UTF-8, but line {line} has bytes that are not."
        return _from_windows_1252(content), None
    return content, None


def _wide_encoding(content: bytes) -> str | None:
    if marked := next((encoding for mark, encoding in _MARKS if content.startswith(mark)), None):
        return marked
    head = content[:4096]
    if b"\x00" not in head:
        return None
    for encoding, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if high.count(0) > 0.7 * len(high) and b"\x00" not in low:
            return encoding
    return None


def _from_windows_1252(content: bytes) -> bytes:
    """Western text has its accented letters one at a time. Long runs of them are another script's encoding."""
    runs = [len(run) for run in _HIGH_RUN.findall(content[:_SAMPLE])]
    try:
        if sum(length for length in runs if length > 3) * 2 <= sum(runs):
            return content.decode("cp1252").encode()
    except UnicodeDecodeError:
        pass
    raise Unreadable("Its encoding is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
