"""What the process that reads a PDF hands back. Bytes are in base64."""

from dataclasses import dataclass, field
from typing import Any

Box = tuple[float, float, float, float]


@dataclass
class Page:
    """Measured in points from the top left of the page as it is shown.

    A line is a list of words, and a word a list of the parts that it is drawn in, each with the fields of `Word`.
    """

    width: float
    height: float
    lines: list[list[Any]]
    closed_up: list[str] = field(default_factory=list)
    """The passages with letter-spaced words, in which those are whole."""
    is_garbled: bool = False
    is_scanned: bool = False
    has_large_picture: bool = False
    has_ocr_layer: bool = False
    drawn: str = ""
    """A PNG of the page without its text, for OCR."""


@dataclass
class Annotations:
    """Those of one page. Boxes are in its own coordinates."""

    shown: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    strikes: list[Box] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)
    """Lines that were drawn on the page, by hand or with a tool."""
    pictures: list[Box] = field(default_factory=list)


@dataclass
class Objects:
    """All that is not the content of a page."""

    pages: list[Annotations]
    unseen: list[str] = field(default_factory=list)
    attached: list[tuple[str, str]] = field(default_factory=list)
    unknown: list[tuple[str, str]] = field(default_factory=list)
    xfa: str = ""
    is_dynamic: bool = False
    damaged_page: int = 0
    problem: str = ""
