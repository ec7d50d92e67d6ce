"""PDF and gzip, written by hand: libraries stamp the time, and compress differently from one version to the next."""

import struct
import textwrap
import zlib
from collections.abc import Sequence

_COLUMNS, _LINES = 96, 60


def text_pdf(paragraphs: Sequence[str]) -> bytes:
    """The text is ASCII without brackets or backslashes, and fits on one page."""
    shown = "".join(f"({line}) Tj T*\n" for line in _wrapped(paragraphs))
    font = b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
    return _pdf(b"/Font", font, f"BT /R 11 Tf 14 TL 60 780 Td\n{shown}ET".encode("ascii"))


def scanned_pdf(paragraphs: Sequence[str]) -> bytes:
    """A picture of the page, too coarse to read: each letter is one dot."""
    pixels = bytearray()
    for line in ["", "", "", *_wrapped(paragraphs), *[""] * _LINES][:_LINES]:
        pixels += bytes(255 if letter == " " else 90 for letter in line.center(len(line) + 12).ljust(_COLUMNS))
        pixels += b"\xff" * _COLUMNS
    entries = b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceGray /BitsPerComponent 8"
    return _pdf(b"/XObject", _stream(bytes(pixels), entries % (_COLUMNS, _LINES * 2)), b"595 0 0 842 0 0 cm /R Do")


def gzipped(text: str) -> bytes:
    """One stored block, which holds up to 65,535 bytes."""
    content = text.encode()
    header = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
    block = struct.pack("<BHH", 1, len(content), len(content) ^ 0xFFFF) + content
    return header + block + struct.pack("<II", zlib.crc32(content), len(content))


def _wrapped(paragraphs: Sequence[str]) -> list[str]:
    return [line for text in paragraphs for line in [*textwrap.wrap(text, 84, break_on_hyphens=False), ""]]


def _stream(content: bytes, entries: bytes = b"") -> bytes:
    return b"<< %b /Length %d >>\nstream\n%b\nendstream" % (entries, len(content), content)


def _pdf(kind: bytes, resource: bytes, drawing: bytes) -> bytes:
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << %b << /R 5 0 R >> >> >>"
        % kind,
        _stream(drawing),
        resource,
    ]
    body, places = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        places += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    return body + b"xref\n0 6\n%btrailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (places, len(body))
