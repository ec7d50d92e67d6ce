import io
import re
import zlib

import pytest
from pypdf.generic import ArrayObject, DecodedStreamObject, NameObject, read_object

from adapters.formats.documents.layout import Word, text_of
from adapters.formats.documents.pdf.close_columns import close_columns
from adapters.formats.documents.pdf.late_words import with_gaps_filled
from tests.support.documents import pdf, read, standing

LEFT = ["Applicant data is shared with third", "parties for advertising, and with", "nobody else than our external"]
RIGHT = ["auditors. Staff are trained every", "year by the security team, and", "take a test after that."]


def at(x, y, text, before=""):
    return f"q BT /F 10 Tf {before} 1 0 0 1 {x} {y} Tm ({text}) Tj ET Q ".encode()


def parsed(source):
    return read_object(io.BytesIO(f"{source} ".encode()), None)


def stream(writer, content):
    (made := DecodedStreamObject()).set_data(content)
    return writer._add_object(made)


def annotated(entries, drawn=None):
    def change(writer):
        annotation = parsed(f"<< /Type /Annot /Rect [60 690 300 720] {entries} >>")
        if drawn:
            annotation[NameObject("/AP")] = parsed("<< >>")
            annotation["/AP"][NameObject("/N")] = look = stream(writer, drawn)
            look.get_object().update(parsed("<< /Subtype /Form /BBox [0 0 240 30] >>"))
            look.get_object()[NameObject("/Resources")] = writer.pages[0]["/Resources"]
        writer.pages[0][NameObject("/Annots")] = ArrayObject([writer._add_object(annotation)])

    return read(pdf(at(72, 700, "Policy"), change=change))


@pytest.mark.parametrize("offset", [0, 5])
def test_a_phrase_is_found_in_and_across_columns_that_are_drawn_line_by_line(offset):
    rows = enumerate(zip(LEFT, RIGHT, strict=True))
    document = read(pdf(b"".join(at(72, 700 - 12 * n, a) + at(300, 700 - offset - 12 * n, b) for n, (a, b) in rows)))
    assert document.lines == LEFT + RIGHT


@pytest.mark.parametrize("gutter", [4, 7])
def test_a_phrase_that_wraps_in_one_of_three_close_columns_breaks_none(gutter):
    right = 72 + 149.5 + gutter  # The longest line on the left is so wide.
    rows = enumerate(zip(LEFT, RIGHT, strict=True))
    document = read(pdf(b"".join(at(72, 700 - 12 * n, a) + at(right, 700 - 12 * n, b) for n, (a, b) in rows)))
    phrases = ("third parties", "with nobody", "external auditors", "every year", "and take")
    assert [phrase for phrase in phrases if standing(document, phrase) == "absent"] == []


def words_at(top, *placed):
    """Letters and spaces are five points wide."""
    found = ((left + 5 * word.start(), word[0]) for left, text in placed for word in re.finditer(r"\S+", text))
    return [Word(text, left, top, left + 5 * len(text), top + 10) for left, text in found]


def test_close_columns_keep_their_own_lists_and_indents():
    left = ["it is sold to third", "parties, as well as", "kept for some years", "by us.", "Nobody objects here"]
    middle = [
        "  A short one.",
        "  Staff are trained",
        "yearly, and take an",
        "exam at the end of",
        "every single course",
    ]
    right = ["Keys do get changed", "monthly by somebody", "", "Logs are never kept", "anywhere."]
    rows = enumerate(zip(left, middle, right, strict=True))
    [lines] = close_columns([words_at(12 * n, *zip((0, 98, 196), row, strict=True)) for n, row in rows])
    assert [text_of(line) for line in lines] == [text.strip() for text in left + middle + right if text]


def test_spaces_that_stand_below_one_another_in_a_listing_make_no_columns():
    listing = [words_at(12 * n, (0, f"let a{n} = b{n} + 1")) for n in range(9)]
    assert list(close_columns(listing)) == []


def test_a_table_stays_in_rows_and_a_phrase_that_wraps_in_a_cell_breaks_none():
    cells = [(72, 700, "R1"), (120, 700, "Shared with third"), (300, 700, "Open"), (120, 688, "parties")]
    document = read(pdf(b"".join(at(*cell) for cell in [*cells, (300, 688, "since May")])))
    assert (document.lines[0], standing(document, "third parties")) == ("R1 Shared with third Open", "unseen")


@pytest.mark.parametrize(
    "margins",
    [
        lambda n: at(72, 725, "ACME policy") + at(72, 70, f"Page {n} of 2"),
        lambda n: at(72, 760, ("Scope", "Sharing")[n - 1]) + at(300, 30, n),
    ],
)
def test_a_phrase_is_found_across_a_page_break_with_headers_and_footers_between(margins):
    document = read(pdf(margins(1) + at(72, 110, "It is shared with third par-"), at(72, 690, "ties.") + margins(2)))
    assert standing(document, "with third parties") == "shown"


def test_a_phrase_that_a_footnote_interrupts_breaks_none_and_running_lines_keep_their_page():
    footer = at(72, 40, "Internal")
    first = at(72, 160, "It is shared with third") + at(72, 120, "1 See the annex.") + footer
    document = read(pdf(first, at(72, 690, "parties.") + footer))
    assert standing(document, "third parties") == "unseen"
    assert [place.name for place in document.places][2:] == ["page 1, header or footer", "page 2, header or footer"]


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        (at(72, 600, "is encrypted", "3 Tr"), "unseen"),
        (at(72, 600, "is encrypted", "1 g"), "unseen"),
        (at(72, 600, "is encrypted", "/F 0.5 Tf"), "unseen"),
        (at(700, 600, "is encrypted"), "unseen"),
        (at(72, 600, "is encrypted") + b"60 590 200 30 re f", "unseen"),
        (at(72, 600, "is encrypted") + b"0.5 w 72 603 m 126 603 l S", "unseen"),
        (at(72, 600, "is encrypted") + b"0.5 w 72 598.5 m 126 598.5 l S", "shown"),
        (b"60 590 200 30 re f " + at(72, 600, "is encrypted", "1 g"), "shown"),
    ],
)
def test_text_that_leaves_no_mark_or_is_struck_through_is_not_shown(drawn, expected):
    assert standing(read(pdf(at(72, 700, "Policy") + drawn)), "is encrypted") == expected


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_the_text_of_a_turned_page_is_shown(angle):
    document = read(pdf("It is encrypted", change=lambda writer: writer.pages[0].rotate(angle)))
    assert standing(document, "is encrypted") == "shown"


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        ("/Subtype /Widget /FT /Ch /V (2) /Opt [[(1) (Approved)] [(2) (Rejected)]]", "^Rejected$", "shown"),
        ("/Subtype /Widget /FT /Ch /V (2) /Opt [[(1) (Approved)] [(2) (Rejected)]]", "Approved", "absent"),
        ("/Subtype /Widget /Parent << /FT /Tx /V (Rejected) >>", "Rejected", "shown"),
        ("/Subtype /Widget /FT /Btn /T (Result) /AS /Rejected", "☑ Result: Rejected", "shown"),
        ("/Subtype /Widget /FT /Btn /T (Tested) /AS /Off", "☐", "shown"),
        ("/Subtype /Widget /FT /Tx /F 2 /V (Approved)", "Approved", "unseen"),
        ("/Subtype /Text /RC (<p>Not <b>agreed</b></p>)", "Not agreed", "shown"),
        ("/Subtype /Stamp /Name /NotApproved", "NotApproved", "shown"),
        ("/Subtype /StrikeOut", "Policy", "unseen"),
        ("/Subtype /Line /L [60 703 300 703]", "Policy", "unseen"),
        ("/Subtype /Ink /InkList [[60 702 99 704 300 703]]", "Policy", "unseen"),
        ("/Subtype /Line /L [60 698 300 698]", "Policy", "shown"),
        ("/Subtype /Link /A << /S /URI /URI (http://x.example/?key=1) >>", "key=1", "unseen"),
        ("/Subtype /New /Remark (Not agreed)", "Not agreed", "unseen"),
    ],
)
def test_fields_and_annotations_read_as_they_show(entries, text, expected):
    document = annotated(entries)
    assert (standing(document, text), document.problem) == (expected, None)


def test_the_text_that_a_stamp_draws_is_read():
    assert standing(annotated("/Subtype /Stamp", drawn=at(100, 5, "SUPERSEDED")), "SUPERSEDED") == "shown"


def test_a_watermark_that_is_drawn_as_shapes_is_a_caution():
    letter = b"0.8 g 200 300 m " + b"".join(b"%d %d l " % (200 + 9 * n, 300 + 200 * (n % 2)) for n in range(25)) + b"f "
    assert "Page 1 has a picture" in read(pdf(letter + b"0 g " + at(72, 700, "Policy"))).caution


def test_a_file_that_lacks_its_index_of_objects_is_read_in_full():
    content = pdf("Policy", change=lambda writer: writer.add_attachment("a.txt", b"Annex"))
    document = read(
        content[: content.rindex(b"\nxref")] + content[content.rindex(b"\ntrailer") :].partition(b"startxref")[0]
    )
    assert (document.lines, document.embedded, document.problem) == (["Policy"], [("a.txt", b"Annex")], None)


def test_attached_files_are_handed_on():
    document = read(pdf("Policy", change=lambda writer: writer.add_attachment("risks.csv", b"id\nR1\n")))
    assert (document.embedded, document.problem) == ([("risks.csv", b"id\nR1\n")], None)


def test_the_data_of_a_dynamic_form_is_read_and_the_form_is_reported():
    def change(writer):
        xfa = stream(writer, b"<xdp><datasets><data><result>Rejected</result></data></datasets></xdp>")
        writer.root_object.update(parsed("<< /NeedsRendering true /AcroForm << /Fields [] >> >>"))
        writer.root_object["/AcroForm"][NameObject("/XFA")] = xfa

    document = read(pdf("Please wait", change=change))
    assert (standing(document, "Rejected"), "XFA" in document.problem) == ("shown", True)


@pytest.mark.parametrize(
    ("damage", "is_whole"),
    [
        (lambda packed: packed, True),
        (lambda packed: packed[:-4], True),
        (lambda packed: packed[:-20], False),
        (lambda packed: packed[:30] + b"\xff\xff" + packed[32:], False),
    ],
    ids=["whole", "no checksum", "cut short", "changed"],
)
def test_a_page_whose_content_is_damaged_is_reported(damage, is_whole):
    def change(writer):
        stream = DecodedStreamObject()
        stream.set_data(damage(zlib.compress(writer.pages[1].get_contents().get_data())))
        stream[NameObject("/Filter")] = NameObject("/FlateDecode")
        writer.pages[1][NameObject("/Contents")] = writer._add_object(stream)

    problem = read(pdf("Policy", "\n".join(LEFT), change=change)).problem
    assert problem is None if is_whole else "Page 2 is damaged" in problem


def test_letter_spaced_words_break_none_and_the_cells_of_a_row_stay_apart():
    def spaced(matrix, text):
        letters = " -400 ".join(f"({letter})" for letter in text)
        return f"BT /F 30 Tf {matrix} Tm [{letters}] TJ ET ".encode()

    row = b"".join(at(72 + 14 * n, 680, cell) for n, cell in enumerate("1234"))
    drawn = spaced("1 0 0 1 72 600", "NOT APPROVED") + spaced(".7 .7 -.7 .7 200 200", "DRAFT")
    document = read(pdf(at(72, 700, "It is a valid plan") + row + drawn))
    found = [standing(document, text) for text in (r"\bNOT APPROVED\b", r"\bDRAFT\b", "1234", "avalid")]
    assert found == ["unseen", "unseen", "absent", "absent"]


def test_a_phrase_in_a_cell_breaks_none_across_a_page_break_under_a_repeated_header():
    def table(top, *cells):
        rows = enumerate([("Note", "Owner"), cells])
        return b"".join(at(72, top - 14 * n, note) + at(300, top - 14 * n, owner) for n, (note, owner) in rows)

    document = read(pdf(at(72, 500, "Risks") + table(200, "Approval was", "Kim"), table(600, "refused", "Lee")))
    assert [standing(document, text) for text in ("was refused", "Kim Lee", "was Lee")] == ["unseen"] * 2 + ["absent"]


def test_a_word_that_is_drawn_last_is_read_in_the_gap_that_it_fills():
    first = at(72, 700, "Customer data is") + at(168, 700, "encrypted at rest.")
    document = read(pdf(first + at(72, 688, "Keys are rotated.") + at(151, 700, "not") + at(72, 676, "The end.")))
    assert document.lines == ["Customer data is not encrypted at rest.", "Keys are rotated.", "The end."]


def test_a_value_that_is_drawn_after_all_the_labels_breaks_none_and_columns_stay_apart():
    labels = at(72, 720, "Staff are") + at(72, 700, "Result:") + at(72, 680, "Data is")
    document = read(pdf(labels + at(200, 700, "Rejected") + at(106, 680, "sold") + at(200, 720, "trained")))
    found = [standing(document, text) for text in ("Result: Rejected", "is sold", "are trained")]
    assert found == ["unseen", "unseen", "absent"]


def test_a_word_that_wraps_at_its_own_hyphen_in_a_cell_breaks_none():
    cells = [(72, 700, "R1"), (120, 700, "Sent to a third-"), (300, 700, "Open"), (120, 688, "party")]
    document = read(pdf(b"".join(at(*cell) for cell in [*cells, (300, 688, "since May")])))
    assert standing(document, "third-party") == "unseen"


@pytest.mark.parametrize("angle", [0, 90])
def test_each_line_of_one_path_strikes_out_its_own_words(angle):
    rows = ["is encrypted", "is tested", "is kept", "is logged", "is signed", "one stays two", "is dashed", "is marked"]
    strikes = (
        b"0.5 w 72 703 m 126 703 l 72 683 m 112 683 l 72 658.5 m 104 658.5 l S "
        b"q 2 0 0 2 0 0 cm 36 321.3 21 .3 re 36 311.3 21 .3 re f Q 72 603 m 88 603 l 117 603 m 133 603 l S "
        + b"".join(b"%d 583 m %d 583 l " % (left, left + 2) for left in range(72, 116, 4))
        + b"S 0.9 G 10 w 72 563 m 116 563 l 72 500 m 116 500 l S "
    )
    drawn = strikes + b"".join(at(72, 700 - 20 * n, row) for n, row in enumerate(rows))
    document = read(pdf(drawn, change=lambda writer: writer.pages[0].rotate(angle)))
    words = " ".join(rows).replace("is ", "").split()
    assert [word for word in words if standing(document, word) == "shown"] == ["kept", "stays", "marked"]


def test_a_symbol_or_a_part_of_a_word_is_hidden_or_struck_out_on_its_own():
    rows = [
        "(Backup ) Tj 1 g (+) Tj 0 g ( made) Tj",
        "1 g (un) Tj 0 g (signed) Tj",
        "(Tested) Tj 1 g (approved) Tj",
        "(30) Tj (90 days) Tj",
        "(Co) Tj 1 0 0 rg (L) Tj 0 g (our) Tj (_) Tj (a = b .) Tj",
    ]
    drawn = "".join(f"q BT /F 10 Tf 72 {700 - 20 * n} Td {row} ET Q " for n, row in enumerate(rows))
    document = read(pdf(drawn.encode() + b"0.5 w 72 643 m 83 643 l S"))
    assert document.texts()[0].splitlines() == [
        "Backup [hidden: +] made",
        "[hidden: un]signed",
        "Tested[hidden: approved]",
        "[struck out: 30]90 days",
        "CoLour_a = b .",
    ]


def test_the_line_under_an_ordinal_mark_strikes_nothing_out():
    rows = b"".join(at(72, y, "Its 1") + at(90.9, y + 4.3, "o", "/F 7 Tf") for y in (700, 680))
    lines = b"0.4 w 90.9 703 m 94.8 703 l S 90.9 683 m 94.8 683 l S 85 683 m 94.8 683 l S"
    assert read(pdf(rows + lines)).texts()[0].splitlines() == ["Its 1o", "Its [struck out: 1o]"]


def test_the_mark_of_a_footnote_does_not_keep_a_word_or_a_phrase_from_none():
    def small(text, rise=4):
        return f"/F 6 Tf {rise} Ts ({text}) Tj /F 10 Tf 0 Ts"

    rows = [
        f"(Sent to third parties) Tj {small('1,2')} ( and to vendors) Tj",
        f"{small('a')} (Brokers get it) Tj",
        f"(Its CO) Tj {small('2', -2)} ( is in S) Tj (3) Tj",
    ]
    document = read(pdf("".join(f"BT /F 10 Tf 72 {700 - 20 * n} Td {row} ET " for n, row in enumerate(rows)).encode()))
    found = [standing(document, rf"\b{text}\b") for text in ("parties and", "Brokers", "CO", "S")]
    assert found == ["unseen", "unseen", "absent", "absent"]


def test_late_words_are_not_moved_into_a_line_so_long_that_each_would_take_long():
    line = [Word("a", 10 * n, 0, 10 * n + 4, 10) for n in range(200)]
    late = [Word("b", 5, 0, 9, 10)]
    assert [len(with_gaps_filled([host, late])) for host in (line[:-1], line)] == [1, 2]


@pytest.mark.parametrize(("grey", "expected"), [(0, "shown"), (1, "unseen")])
def test_a_tick_in_a_font_that_the_file_leaves_out_is_hidden_if_it_is_white(grey, expected):
    def change(writer):
        font = parsed("<< /Type /Font /Subtype /Type1 /BaseFont /ZapfDingbats >>")
        writer.pages[0]["/Resources"]["/Font"][NameObject("/Z")] = font

    document = read(pdf(at(72, 700, "Backup") + at(110, 700, "3", f"/Z 10 Tf {grey} g"), change=change))
    assert standing(document, "✓") == expected
