"""What a spreadsheet's rows replace. A code such as 001 is unique only in its file, so each row knows its file."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sontra.cluster.copies import all_shard_copies, retrying
from sontra.errors import BadInput, Damaged, Unavailable
from sontra.extract.imports.findings import Table
from sontra.extract.imports.naming import Naming
from sontra.index.store.layout import hashes_of
from sontra.index.store.reader import open_record_stores
from sontra.node import Node
from sontra.records import Record

OnConflict = Literal["refuse", "replace", "keep both"]
_PARTS = ("title", "description", "text")


class _Held(NamedTuple):
    origin: str
    folder: str
    title: str = ""
    filled: frozenset[str] = frozenset()
    """Its fields, and the parts that have a value."""
    file: str = ""
    """If it is a row of this very import."""

    def is_from(self, table: Table) -> bool:
        """What came through a pipe has no folder, and is known by its name alone."""
        return self.origin == table.origin and (self.folder == table.folder or not (self.folder and table.folder))


class RowIds:
    """For one import, before anything is changed. `BadInput` if rows would be lost and `on_conflict` does not say."""

    def __init__(self, node: Node, tables: Sequence[Table], naming: Naming, on_conflict: OnConflict) -> None:
        self._node, self._naming, self._on_conflict = node, naming, on_conflict
        self._tables = tables
        self._held = self._read([key for table in tables for key in table.keys])
        self._moved: dict[tuple[str, str, str], str] = {}
        self._namesakes = 1
        for table in tables:
            self._find_moved(table)

    def key_of(self, origin: str, folder: str, key: str) -> str:
        return self._moved.get((origin, folder, key), key)

    def check(self) -> None:
        for table in self._tables:
            for key in table.keys:
                held = self._held.get(self.key_of(table.origin, table.folder, key))
                if held and self._on_conflict != "replace":
                    self._settle(table, key, held)
                self._held[self.key_of(table.origin, table.folder, key)] = _Held(
                    table.origin, table.folder, file=table.file
                )

    def applied(self, records: list[Record]) -> list[Record]:
        """Each under the id that it has beside another file's row."""
        return list(map(self._under_own_id, records)) if self._moved else records

    def _under_own_id(self, record: Record) -> Record:
        if not (key := self._moved.get((record.origin, record.folder, record.key))):
            return record
        documents = (replace(one, id=key) if one.id == record.key else one for one in record.documents)
        return replace(record, key=key, documents=tuple(documents))

    def left_over(self) -> list[str]:
        """Of rows that share a name, the last numbers, when the file now has fewer such rows than it had."""
        found: list[str] = []
        for table in self._tables:
            counts = dict(table.repeats)
            while counts:
                keys = {first: f"{first}~{rows + 1}" for first, rows in counts.items()}
                places = {one: first for first, key in keys.items() for one in self._places(table, key)}
                held = self._read([key for key in places if key not in self._held])
                own = [key for key, one in held.items() if one.is_from(table)]
                found, counts = found + own, {places[key]: counts[places[key]] + 1 for key in own}
        return found

    def _find_moved(self, table: Table) -> None:
        """The ids that its rows were given beside those of other files."""
        for number in count(1):
            keys = {_own(table, key, number): key for key in table.keys}
            found = self._read(list(keys))
            if number > 1 and not found:
                return
            self._held |= found
            self._namesakes = max(self._namesakes, number)
            for own, held in found.items():
                row, first = (table.origin, table.folder, keys[own]), self._held.get(keys[own])
                # A file that has changed folders meets its own rows, and not those that it was kept apart from.
                is_nearest = held.origin == table.origin and first is not None and first.origin != table.origin
                if held.is_from(table) or (is_nearest and row not in self._moved):
                    self._moved[row] = own

    def _places(self, table: Table, key: str) -> list[str]:
        return [key, *(_own(table, key, number) for number in range(1, self._namesakes + 1))]

    def _free(self, table: Table, key: str) -> str:
        return next(own for number in count(1) if (own := _own(table, key, number)) not in self._held)

    def _settle(self, table: Table, key: str, held: _Held) -> None:
        if held.is_from(table) and held.file not in ("", table.file):
            raise BadInput(
                f"{held.file} and {table.file} have the same name and both have the id {key!r}, so nothing was "
                "changed. Rename one, or pass --replace if the later one is a newer version"
            )
        if held.is_from(table) or "://" in key:
            self._refuse_loss(table, held)
        elif self._on_conflict == "keep both":
            self._moved[table.origin, table.folder, key] = self._free(table, key)
        else:
            elsewhere = " in another folder" if held.origin == table.origin else ""
            other = held.file or (f"the file {held.origin!r}{elsewhere}" if held.origin else "another import")
            raise BadInput(
                f"{table.file}: the id {key!r} belongs to {repr(held.title[:80]) if held.title else 'a row'} from "
                f"{other}, so nothing was changed. Pass --replace if this file is a newer version, or --keep-both "
                f"to import its row as {self._free(table, key)!r}"
            )

    def _refuse_loss(self, table: Table, held: _Held) -> None:
        if not held.is_from(table) or held.filled <= table.columns:
            return
        are_parts_chosen = "html" in table.columns or any(column.is_ignored for column in self._naming.asked)
        expected = [*(column.name for column in self._naming.fields), *(() if are_parts_chosen else _PARTS)]
        if lost := next((name for name in expected if name in held.filled - table.columns), ""):
            raise BadInput(
                f"{table.file} no longer has a column for `{lost}`, which its rows had, so nothing was changed. "
                f"If it was renamed, pass --column '{lost}=HEADER'. To drop the values, pass --replace. "
                f"The columns that are not used: {', '.join(table.unused) or 'none'}"
            )

    def _read(self, keys: Sequence[str]) -> dict[str, _Held]:
        return retrying(lambda: dict(self._in_index(keys)), Damaged, Unavailable) if keys else {}

    def _in_index(self, keys: Sequence[str]) -> Iterator[tuple[str, _Held]]:
        hashes = hashes_of(keys)
        for shard_copy in all_shard_copies(self._node):
            for store in open_record_stores(shard_copy):
                records = store.records(store.find_live(hashes, shard_copy.slots))
                yield from ((record.key, _held(record)) for record in records if record.documents)


def _held(record: Record) -> _Held:
    document = record.documents[0]
    parts = (part for part in _PARTS if getattr(document, part))
    return _Held(record.origin, record.folder, document.title, frozenset((*document.fields, *parts)))


def _own(table: Table, key: str, number: int) -> str:
    """Ids are public, so files of one name are told apart by a number and not by their folders."""
    return f"{table.origin}/{key}" if number == 1 else f"{table.origin}~{number}/{key}"
