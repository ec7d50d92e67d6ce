"""DOCX, through python-docx. Its paragraph objects leave out insertions, content controls and text boxes, so the
elements are walked instead."""

import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml

from adapters.formats.document import Document, office_package
from application.ports import Unreadable

_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted or moved text, the second copy of a text box, and formatting, where a tab is only a tab stop.
_PASSED_OVER = {"del", "moveFrom", "Fallback", "pPr", "rPr"}
_OTHER_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")


def read_docx(content: bytes) -> Document:
    names = office_package(content).namelist()
    source, document = docx.Document(io.BytesIO(content)), Document()
    body = _lines(source.element.body)
    if not body and any("/media/" in name for name in names):
        raise Unreadable("It holds only pictures, as a scanned document does. Run OCR on it.")
    document.add("", body)
    for part in sorted(source.part.package.iter_parts(), key=lambda part: part.partname):
        kind = part.content_type.removesuffix("+xml").rpartition("wordprocessingml.")[2]
        if kind in _OTHER_PARTS and (lines := _lines(parse_xml(part.blob))):
            document.add(kind, [f"[{kind}]", "", *lines])
    if any("/embeddings/" in name for name in names) or source.element.xpath("//w:altChunk"):
        document.problem = "It has other documents embedded in it, which are not read."
    return document


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _lines(element: Any) -> list[str]:
    return [line for block in _blocks(element) if block.strip() for line in [*block.splitlines(), ""]]


def _blocks(parent: Any) -> Iterator[str]:
    for element in parent:
        if _name(element) == "p":
            style = next((found for found in element.iter() if _name(found) == "pStyle"), None)
            level = "".join(style.attrib.values()).lower().removeprefix("heading") if style is not None else ""
            text = "".join(_text(element))
            yield f"{'#' * int(level)} {text}" if level in tuple("123456") and text.strip() else text
        elif _name(element) == "tbl":
            yield "\n".join(_row(row) for row in _within(element, "tr"))
        elif _name(element) not in _PASSED_OVER:
            yield from _blocks(element)


def _within(parent: Any, name: str) -> Iterator[Any]:
    for element in parent:
        yield from [element] if _name(element) == name else _within(element, name)


def _row(row: Any) -> str:
    return "| " + " | ".join(" ".join(" ".join(_blocks(cell)).split()) for cell in _within(row, "tc")) + " |"


def _text(parent: Any) -> Iterator[str]:
    for element in parent:
        if (name := _name(element)) == "t":
            yield element.text or ""
        elif name not in _PASSED_OVER:
            yield _MARKS.get(name, "\n" * (name == "p"))
            yield from _text(element)
