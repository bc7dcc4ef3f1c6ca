"""A CSV or XLSX file to objects: which sheets are read, and what the operator is told of the choices made."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from sontra.errors import BadInput
from sontra.extract.imports.findings import Findings, Table
from sontra.extract.imports.naming import Naming, plain_name
from sontra.extract.imports.tables.delimited import SEPARATORS, read_delimited
from sontra.extract.imports.tables.grid import Sheet
from sontra.extract.imports.tables.headers import Layout, layout_of, rank_as_header
from sontra.extract.imports.tables.rows import CONTENT, RowReader
from sontra.schema.fields import field_name

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_LINE = re.compile(rb'^\W{0,4}?\s*(?:\{\s*["\'}]|\[\s*(?:\{|$))', re.MULTILINE)
_COPY_NUMBER = re.compile(r" ?\(\d+\)$")


def is_table(start: bytes, name: str) -> bool:
    """By its first bytes, and by its name where they leave it open."""
    suffix, text = PurePath(name.lower().removesuffix(".gz")).suffix, start.replace(b"\0", b"")
    if start.startswith((_ZIP, _COMPOUND)):
        return True
    if suffix in (".json", ".jsonl", ".ndjson") or text.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{"):
        return False
    has_separator = any(mark in text for mark in SEPARATORS.encode())
    return suffix in (".csv", ".tsv") or (has_separator and not _JSON_LINE.search(text))


def origin_of(name: str) -> str:
    return _COPY_NUMBER.sub("", field_name(PurePath(name.lower().removesuffix(".gz")).stem))


def read_table(body: bytes, table: Table, naming: Naming, findings: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place and object."""
    name = table.file
    sheets = [sheet for sheet in _sheets(body, name, naming, findings) if sheet.rows]
    laid_out = [(sheet, _layout(sheet, name, naming, findings)) for sheet in sheets]
    usable = [(sheet, layout) for sheet, layout in laid_out if layout.parts.keys() & {*CONTENT, "id", "url"}]
    if laid_out and not usable:
        raise BadInput(_no_content(laid_out[0][0].place(name), *laid_out[0]))
    # A sheet with none of the fields that others have is about something else, such as staff or a legend.
    chosen = [one for one in usable if one[1].fields] if not naming.sheets else []
    if not naming.sheets:
        _refuse_unlike(chosen or usable, name)
    reader = RowReader(table, naming, findings)
    for sheet, layout in laid_out:
        if any(sheet is other for other, _ in chosen or usable):
            _tell(sheet, layout, table, findings)
            yield from reader.objects(sheet, layout)
        else:
            lacking = "none of the fields" if any(sheet is other for other, _ in usable) else "no title or text"
            findings.notes.append(f"{sheet.place(name)} is left out, as it has {lacking}")


def _refuse_unlike(sheets: list[tuple[Sheet, Layout]], name: str) -> None:
    """Only the same headers show that sheets are one list. Beside the courses may be those who owe their fees."""
    headers = [{plain_name(label) for label in _labels(*one).values()} for one in sheets]
    if any(one != headers[0] for one in headers):
        alike = [sheet.name for (sheet, _), one in zip(sheets, headers, strict=True) if one == headers[0]]
        others = ", ".join(repr(sheet.name) for sheet, _ in sheets if sheet.name not in alike)
        raise BadInput(
            f"{name}: the columns of {others} differ from those of {alike[0]!r}, so the sheets may be about different "
            f"things. Name those to publish, as in {' '.join(f'--sheet {one!r}' for one in alike)}"
        )


def _sheets(body: bytes, name: str, naming: Naming, findings: Findings) -> list[Sheet]:
    if body.startswith(_COMPOUND):
        raise BadInput(f"{name} is an old Excel file, or has a password. Save it as XLSX or CSV UTF-8, without one")
    if not body.startswith(_ZIP):
        return [read_delimited(body, name, partial(rank_as_header, naming=naming))]
    from sontra.extract.imports.tables.workbook import read_workbook

    found = read_workbook(body, name)
    sheets = [sheet for sheet in found if sheet]
    if len(sheets) < len(found):
        findings.notes.append(f"{name} has hidden sheets, which are left out")
    names = {plain_name(sheet.name) for sheet in sheets}
    if unknown := [wanted for wanted in naming.sheets if plain_name(wanted) not in names]:
        raise BadInput(f"{name} shows no sheet {unknown[0]!r}; it has {', '.join(sheet.name for sheet in sheets)}")
    return [sheet for sheet in sheets if not naming.sheets or plain_name(sheet.name) in map(plain_name, naming.sheets)]


def _layout(sheet: Sheet, name: str, naming: Naming, findings: Findings) -> Layout:
    try:
        layout = layout_of(sheet, naming)
    except BadInput as error:
        raise BadInput(f"{sheet.place(name)}: {error}") from None
    findings.used_columns.update(column.name for column in layout.fields)
    findings.used_columns.update(layout.ignored)
    findings.used_columns.update(
        column.name
        for column in naming.parts
        if column.name in layout.parts
        and plain_name(layout.label(layout.parts[column.name])).startswith(plain_name(column.header))
    )
    return layout


def _labels(sheet: Sheet, layout: Layout) -> dict[int, str]:
    shown = (at for at in range(len(layout.header.cells)) if at not in sheet.hidden_columns)
    return {at: label for at in shown if (label := layout.label(at))}


def _no_content(place: str, sheet: Sheet, layout: Layout) -> str:
    labels = list(_labels(sheet, layout).values())
    return (
        f"{place}: no column is known to hold a title or text. The header seems to be: {', '.join(labels[:20])}. "
        f"Name one, as in --column 'title={next(iter(labels), 'Course')}'"
    )


def _tell(sheet: Sheet, layout: Layout, table: Table, findings: Findings) -> None:
    labels, used = _labels(sheet, layout), {*layout.parts.values(), *layout.fields.values()}
    table.unused = [label for at, label in labels.items() if at not in used]
    findings.add_unused(table.unused)
    findings.skipped["a hidden row"] += sheet.hidden_rows
    read = [f"{part} from {labels[at]!r}" for part, at in layout.parts.items() if labels.get(at, part).lower() != part]
    if read:
        findings.notes.append(f"{sheet.place(table.file)}: {', '.join(read)}")
    for part, label in layout.remarked.items():
        advice = f"To publish it, pass --column '{part}={label}'"
        findings.notes.append(f"{sheet.place(table.file)}: {label!r} is left out for its remark. {advice}")
