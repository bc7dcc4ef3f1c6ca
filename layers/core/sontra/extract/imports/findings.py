"""What an import has to tell besides its records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sontra.extract.imports.audience import is_like_groups
from sontra.extract.imports.naming import Naming
from sontra.settings import Column

_SHOWN_PROBLEMS = 10
_SHOWN_FIELDS = 20


@dataclass
class Table:
    """What was read from one spreadsheet."""

    file: str
    origin: str
    folder: str = ""
    """Both as in `Record`."""
    keys: list[str] = field(default_factory=list)
    repeats: Counter[str] = field(default_factory=Counter)
    """How many rows have each id that is numbered when it repeats."""
    columns: set[str] = field(default_factory=set)
    """The fields and parts that it has a column for."""
    unused: list[str] = field(default_factory=list)


@dataclass
class Findings:
    bad: int = 0
    problems: list[str] = field(default_factory=list)
    """The first few, each with its file and line."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Sound items that gave no document, by cause."""
    textless: int = 0
    scans: int = 0
    """Files with scanned pages that are not to be recognised."""
    unused_fields: set[str] = field(default_factory=set)
    used_columns: set[str] = field(default_factory=set)
    """The named ones that some file or document has."""
    missing_fields: list[str] = field(default_factory=list)
    """Those that a request named, and that none of its documents has."""
    notes: list[str] = field(default_factory=list)
    """How spreadsheets were read, where that was a choice."""
    tables: list[Table] = field(default_factory=list)
    stray_groups: str = ""
    """The first member or column that may be a misspelling of `groups`, in a document that has none."""
    unknown: int = 0
    """Deletions of ids that the index never had."""
    captured: dict[int, int] = field(default_factory=dict)
    """By its hash, when web archives last captured each address, since they may come in any order."""

    def add_problem(self, problem: str) -> None:
        self.bad += 1
        if len(self.problems) < _SHOWN_PROBLEMS:
            self.problems.append(problem)

    def add_unused(self, names: Sequence[str]) -> None:
        if names and len(self.unused_fields) < _SHOWN_FIELDS:
            self.unused_fields.update(names[:_SHOWN_FIELDS])
        self.unused_fields.update(filter(is_like_groups, names))

    def unmatched(self, naming: Naming) -> list[Column]:
        return [column for column in naming.asked if column.name not in self.used_columns]
