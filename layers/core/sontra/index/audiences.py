"""Who may see each record of a record store, or each document of a segment: one block, which both of them hold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sontra.index.sequences import Flags
from sontra.rights import Audience, Groups, Rights


class Audiences(Struct, frozen=True):
    distinct: tuple[Audience, ...]
    column: bytes
    """For each, its number among the distinct ones, in four bytes."""

    @classmethod
    def of(cls, audiences: Iterable[Audience]) -> "Audiences":
        numbers: dict[Audience, int] = defaultdict(count().__next__)
        column = np.fromiter(map(numbers.__getitem__, audiences), "<u4")
        return cls(tuple(numbers), column.tobytes())

    @property
    def numbers(self) -> NDArray[Any]:
        return np.frombuffer(self.column, "<u4")

    def open_to(self, rights: Rights, regrouped: Mapping[str, Groups]) -> Flags:
        return np.array([rights.may_see(one.current(regrouped)) for one in self.distinct], bool).take(self.numbers)
