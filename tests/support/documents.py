"""Small documents, made on the spot."""

import io
import zipfile

import openpyxl
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

SCAN = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def saved(save):
    save(out := io.BytesIO())
    return out.getvalue()


def pdf(*pages, password=None):
    """A page is its text, or the bytes of its content stream."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = DictionaryObject(
        {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    )
    for content in pages:
        page, stream = writer.add_blank_page(612, 792), ContentStream(None, None)
        if isinstance(content, str):
            content = (
                "BT /F 12 Tf 14 TL 72 720 Td " + "".join(f"({line}) '" for line in content.split("\n")) + " ET"
            ).encode()
        stream.set_data(content)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    return saved(writer.write)


def workbook(sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    return saved(book.save)


def zipped(files):
    def save(out):
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)

    return saved(save)
