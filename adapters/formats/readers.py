"""Which reader takes which file."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from adapters.formats.decoding import Binary, decode
from adapters.formats.delimited import read_delimited
from adapters.formats.records import Records, blanks, lines_of
from adapters.formats.structured import read_json, read_json_lines
from adapters.formats.tabulation import tabulate
from application.ports import Extracted, Unreadable
from domain.snapshot import Form
from domain.source import TableOptions
from domain.table import Table

VERSION = "1"
"""Moves whenever a reader could make something else of the same bytes."""

_DELIMITED = {"csv", "tsv", "tab", "psv"}
_JSON_LINES = {"jsonl", "ndjson"}
_PROSE = {"md", "markdown", "mdx", "txt", "text", "rst", "adoc", ""}
_NO_TEXT = set(
    "png jpg jpeg gif bmp ico icns webp tif tiff heic avif psd mp3 mp4 m4a wav ogg flac mov avi mkv webm woff woff2 "
    "ttf otf eot pyc class o a so dll dylib exe wasm pt pth onnx safetensors gguf ckpt h5 npy npz".split()
)
# These hold text or records that no reader here can get at, so they are unread rather than skipped.
_CLOSED = set(
    "pdf docx xlsx xlsm gz doc xls xlsb ppt pptx odt ods odp rtf pages numbers epub msg pst zip tar tgz bz2 xz zst "
    "7z rar jar war whl parquet avro orc feather db sqlite sqlite3 mdb accdb evtx pkl p12 pfx jks gpg".split()
)
_CLOSED_STARTS = (b"%PDF-", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"SQLite format 3", b"PAR1")
_LOG_NAME = re.compile(r"[._-]log(?:[._-][\d._-]+)?$|^(?:sys)?log(?:\.\w+)?$|[._-]log\.txt$")
_LOG_LINE = re.compile(rb"^.{0,60}?\d\d:\d\d:\d\d", re.MULTILINE)
_HEADER_BYTES = 8192
_NO_RECORDS = re.compile(rb'\s*(?:\[\s*\]|\{\s*"[^"]*"\s*:\s*\[\s*\]\s*\})\s*')
_POINTER = b"version https://git-lfs.github.com/spec/"


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


class FileReaders:
    version = VERSION

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def extract(self, path: str, content: bytes) -> Extracted:
        suffix = suffix_of(path)
        if suffix in _NO_TEXT:
            return Extracted(Form.SKIPPED, problem="It is a picture or another binary, with no text to read.")
        if suffix in _CLOSED or content.startswith(_CLOSED_STARTS):
            return Extracted(Form.UNREAD, problem="There is no reader for its format. Export it as text, CSV or JSON.")
        if content.startswith(_POINTER):
            return Extracted(Form.UNREAD, problem="It is a Git LFS pointer, and the content is kept elsewhere.")
        form = _form(path, suffix)
        try:
            text, problem = decode(content)
        except Unreadable as error:
            should_be_text = (suffix and form is not Form.CODE) or form is Form.LOG or not isinstance(error, Binary)
            return Extracted(
                Form.UNREAD if should_be_text or _mostly_text(content) else Form.SKIPPED, problem=str(error)
            )
        if form is not Form.CODE and not problem and (at := text.find("\ufffd".encode())) >= 0:
            problem = f"Line {text.count(10, 0, at) + 1} has characters that were lost before it was saved (U+FFFD)."
        if suffix in ("txt", "out", "") and _reads_as_a_log(text):
            form = Form.LOG
        return Extracted(form, text, problem, blank=not text or text.isspace() or _has_no_rows(path, form, text))

    def tabulate(self, texts: Iterable[tuple[str, bytes]], part: str, options: TableOptions) -> tuple[Table, bytes]:
        blank = blanks(options.empty_values)
        try:
            return tabulate(((path, _records(path, text, part, blank)) for path, text in texts), options, self._scratch)
        except RecursionError:
            raise Unreadable("A file is nested too deeply to be read as a table.") from None


def _form(path: str, suffix: str) -> Form:
    if suffix in _DELIMITED | _JSON_LINES | {"json"}:
        return Form.TABLE
    if _LOG_NAME.search(PurePosixPath(path).name.lower()):
        return Form.LOG
    return Form.PROSE if suffix in _PROSE else Form.CODE


def _has_no_rows(path: str, form: Form, text: bytes) -> bool:
    if form is not Form.TABLE or len(text) > _HEADER_BYTES:
        return False
    try:
        return next(iter(_records(path, text, "", blanks(())).batches), None) is None and not _is_a_setting(path, text)
    except (Unreadable, RecursionError):
        return False


def _is_a_setting(path: str, text: bytes) -> bool:
    """A JSON object such as {"name": "x", "plugins": []} says something, though its one list is empty."""
    return suffix_of(path) == "json" and not _NO_RECORDS.fullmatch(text)


def _mostly_text(content: bytes) -> bool:
    head = content[:8192]
    return len(head.translate(None, bytes(range(32, 127)) + b"\t\n\r")) * 10 < len(head)


def _reads_as_a_log(text: bytes) -> bool:
    head = text[:8192]
    return len(_LOG_LINE.findall(head)) * 2 > max(head.count(b"\n"), 2)


def _records(path: str, text: bytes, part: str, blank: frozenset[str]) -> Records:
    suffix = suffix_of(path)
    if part == "lines":
        return lines_of(text)
    if suffix == "json" or (part and suffix in _JSON_LINES):
        return read_json(path, text, part, blank)
    if part:
        raise Unreadable(f"{path} has no part #{part}.")
    if suffix in _JSON_LINES:
        return read_json_lines(path, text, blank)
    return read_delimited(path, text, blank) if suffix in _DELIMITED else lines_of(text)
