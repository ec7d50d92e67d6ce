"""Models are built when they are first used, and a worker that has just started uses them on many threads at once."""

import sys
from itertools import count

import pytest

from domain.shared.event import Frozen


@pytest.mark.parametrize("line", range(16))
def test_a_schema_is_given_at_whichever_line_another_thread_builds_the_model(line):
    class Model(Frozen):
        name: str

    def interrupt(frame, event, _):
        if event == "line" and next(lines) == line:
            Model.model_rebuild()
        return interrupt if frame.f_code.co_name == "model_json_schema" else None

    lines, before = count(), sys.gettrace()
    sys.settrace(interrupt)
    try:
        schema = Model.model_json_schema()
    finally:
        sys.settrace(before)
    assert schema["required"] == ["name"]
