"""An import file to records. They get their version when they are submitted."""

import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

from msgspec.structs import replace

from sontra.errors import BadInput
from sontra.extract.imports.audience import ignored_lookalikes, stray_groups, with_nested_groups
from sontra.extract.imports.fields import id_in, shape_of
from sontra.extract.imports.findings import Findings, Table
from sontra.extract.imports.naming import with_parts
from sontra.extract.imports.objects import NO_VERSION, ImportRules, record_from
from sontra.extract.imports.tables.reading import is_table, origin_of, read_table
from sontra.lines import json_object, numbered_lines, unzipped
from sontra.records import Record

_NO_SOURCES = ImportRules()


def read_import(
    stream: IO[bytes],
    name: str,
    findings: Findings,
    rules: ImportRules = _NO_SOURCES,
    *,
    keys_only: bool = False,
    folder: str = "",
) -> Iterator[Record]:
    """JSON Lines, CSV, XLSX or WARC, gzipped or not. With `keys_only`, a line needs nothing but its id."""
    try:
        source = unzipped(stream)
        if source.peek(5).startswith(b"WARC/"):
            from sontra.extract.imports.archives import read_archive

            yield from read_archive(source, name, findings, rules)
        elif is_table(source.peek(), name):
            yield from _read_rows(source.read(), Table(name, origin_of(name), folder), findings, rules, keys_only)
        else:
            yield from _read_lines(source, name, findings, rules, keys_only)
    except BadInput as error:
        findings.add_problem(str(error))
    except (EOFError, zlib.error, OSError) as error:
        findings.add_problem(f"{name} is cut short or damaged: {error}")


def _read_rows(body: bytes, table: Table, findings: Findings, rules: ImportRules, keys_only: bool) -> Iterator[Record]:
    findings.tables.append(table)
    for place, members in read_table(body, table, rules.naming, findings):
        if not (findings.stray_groups or keys_only or "groups" in members):
            findings.stray_groups = stray_groups(dict.fromkeys(sorted(findings.unused_fields), True), rules.naming)
        try:
            record = _record(members, findings, rules, keys_only)
            table.keys.append(record.key)
            yield replace(record, origin=table.origin, folder=table.folder)
        except BadInput as error:
            findings.add_problem(f"{place}: {error}")


def _read_lines(
    source: IO[bytes], name: str, findings: Findings, rules: ImportRules, keys_only: bool
) -> Iterator[Record]:
    for number, line in numbered_lines(source, name):
        try:
            yield _record(
                with_parts(json_object(line), rules.naming, findings.used_columns), findings, rules, keys_only
            )
        except BadInput as error:
            findings.add_problem(f"{name}, line {number}: {error}")


def _record(members: Mapping[str, Any], findings: Findings, rules: ImportRules, keys_only: bool) -> Record:
    if keys_only:
        return Record(id_in(members), NO_VERSION)
    if (shape := shape_of(tuple(members))).is_plain:
        return record_from(members, rules, findings, shape)
    members = with_nested_groups(members)
    findings.used_columns.update(ignored_lookalikes(members, rules.naming))
    findings.stray_groups = findings.stray_groups or stray_groups(members, rules.naming)
    return record_from(members, rules, findings)
