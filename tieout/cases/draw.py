"""Seeded choices. Of the generator's methods, Python promises only that `random()` stays the same across versions."""

import random
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import TypeVar

T = TypeVar("T")


class Draw:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._random() * (high - low + 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._random() * len(choices))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def some(self, count: int, items: Iterable[T]) -> list[T]:
        return self.shuffled(items)[:count]

    def day(self, first: date, last: date) -> date:
        return first + timedelta(self.between(0, (last - first).days))

    def digest(self, length: int) -> str:
        return "".join(self.pick("0123456789abcdef") for _ in range(length))
