"""Finding where a match may have begun that the end of a block cuts off."""

import re

import re2

TOKEN = re.compile(
    r"(?P<structure>\(\?[imsU-]*[:)]|\(\?P?<\w+>|[()|*+?]|\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\})"
    r"|\\Q(?P<literal>.*?)(?:\\E|\Z)"
    r"|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|.",
    re.DOTALL,
)
_MEMORY_BYTES = 32 * 2**20


def prefixes_of(pattern: "re2._Regexp") -> "re2._Regexp":
    """A pattern for any beginning of a match that reaches the end of the text. RE2 runs it backwards from there."""

    def or_the_end(token: re.Match[str]) -> str:
        if token["structure"]:
            return token[0]
        steps = [token[0]] if token["literal"] is None else map(re2.escape, token["literal"])
        return "".join(rf"(?:{step}|\z)" for step in steps)

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = _MEMORY_BYTES
    return re2.compile(rf"(?:{TOKEN.sub(or_the_end, pattern.pattern.decode())})\z".encode(), options)
