"""The dates and numbers that a text gives, in the usual ways of writing them."""

import re
from collections.abc import Iterator
from decimal import Decimal

Date = tuple[int, int, int]

# In English, German, French, Spanish, Italian, Dutch and Portuguese.
_MONTH_NAMES = (
    "jan january januar jänner janvier janv enero ene gennaio januari janeiro",
    "feb february februar février févr febrero febbraio februari fevereiro",
    "mar march märz mars marzo maart março",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio mei maio",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet juil julio luglio julho",
    "aug august août agosto augustus",
    "sep sept september septembre septiembre settembre setembro",
    "oct okt october oktober octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec dez dic déc december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: number for number, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
_JOINING = {"st", "nd", "rd", "th", "er", "of", "day", "the", "de", "del", "年", "月", "년", "월"}
_PIECE = re.compile(r"(?<!\d)\d{1,8}(?!\d)|[^\W\d_]+")


def dates_in(text: str) -> set[Date]:
    """As year, month and day. `03/04/2026` gives both of its readings."""
    pieces = [piece for piece in _PIECE.findall(text.lower()) if piece not in _JOINING]
    dates = {date for triple in zip(pieces, pieces[1:], pieces[2:], strict=False) for date in _readings(*triple)}
    return dates | {(int(one[:4]), int(one[4:6]), int(one[6:])) for one in pieces if one.isdecimal() and len(one) == 8}


def _readings(first: str, second: str, third: str) -> Iterator[Date]:
    year_first = [(first, second, third)] if len(first) == 4 else []
    for year, month, day in (*year_first, (third, second, first), (third, first, second)):
        number = int(month) if month.isdecimal() else _MONTHS.get(month)
        if number and year.isdecimal() and day.isdecimal() and len(year) in (2, 4):
            yield int(year) + 2000 * (len(year) == 2), number, int(day)


def numbers_in(text: str) -> set[Decimal]:
    """Without their signs. `1,250` gives both of its readings, `5%` also 0.05, and `2 pm` also 14."""
    text, numbers = text.lower(), set[Decimal]()
    for written, percent in re.findall(r"(\d+(?:[.,]\d+|['\u2019\u00a0\u202f ]\d{3}\b)*)(\s?(?:%|per ?cent))?", text):
        for form in {written, *written.split()}:
            for point in ".,":
                if (digits := re.sub(rf"[^\d{point}]", "", form)).count(point) < 2:
                    number = Decimal(digits.replace(",", "."))
                    numbers |= {number, number / 100} if percent else {number}
    for tens, ones in re.findall(r"([a-z]+)(?:-([a-z]+))?", text):
        if tens in _NUMBER_WORDS:
            numbers.add(Decimal(_NUMBER_WORDS[tens] + _NUMBER_WORDS.get(ones, 0)))
    return numbers | {Decimal(hour) + 12 for hour in re.findall(r"\b(\d\d?)(?:[:.]\d\d)* ?p\.?m\b", text)}
