"""`sontra import`."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import click
from msgspec import structs

from sontra.cli.columns import ColumnFlags, refuse_unmatched, with_column_flags
from sontra.cli.embedding import EmbeddingProgress
from sontra.cli.groups import with_groups
from sontra.cli.target import Target, with_regions, with_target
from sontra.cli.terminal import show, tell
from sontra.cluster.copies import count_by_region
from sontra.errors import BadInput, NotFound
from sontra.extract.imports.findings import Findings
from sontra.extract.imports.objects import ImportRules
from sontra.extract.imports.reading import read_import
from sontra.extract.imports.tables.reading import origin_of
from sontra.extract.scans.tesseract import require_tesseract
from sontra.ledger.hosts import short_name
from sontra.ledger.imports import read_file_groups, write_file_groups
from sontra.ledger.settings import read_settings
from sontra.node import Node
from sontra.operations.columns import remember_columns
from sontra.operations.importing import deletion_of, rules_of, submit_imported
from sontra.operations.recognising import recognise_scans
from sontra.operations.restricting import Restrictions
from sontra.operations.row_ids import OnConflict, RowIds
from sontra.operations.staging import staged
from sontra.operations.upkeep import settle
from sontra.operations.wording import counted
from sontra.records import Record
from sontra.rights import Groups
from sontra.settings import Settings

IMPORT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_PROGRESS_SECONDS = 3
_BATCHES_IN_MEMORY = 3
"""As much as one step of indexing holds anyway."""


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=IMPORT_FILE)
@click.option("--skip-bad", is_flag=True, help="Import the good lines even if some are bad.")
@click.option("--delete", is_flag=True, help="Delete the documents that the files name.")
@click.option("--replace", "overwrite", is_flag=True, help="Let rows replace another file's, or lose a column.")
@click.option("--keep-both", is_flag=True, help="Give a row whose id is another file's an id of its own.")
@click.option("--ocr", is_flag=True, help="Recognise the text of the scans in a WARC file, with Tesseract.")
@with_groups
@with_column_flags
@with_regions
@with_target
def import_command(
    target: Target,
    files: Sequence[str],
    skip_bad: bool,
    delete: bool,
    overwrite: bool,
    keep_both: bool,
    ocr: bool,
    columns: ColumnFlags,
    groups: Groups | None,
    regions: str | None,
    replicas: str | None,
) -> None:
    """Index JSON Lines, CSV, XLSX and WARC files, gzipped or not; - is standard input.

    A row is a document, and of its other columns only those named with --fields are kept.
    A line has an `id`, `_id` or `url`, and may have `title`, `text` or `html`, `description`, `keywords`, `date`,
    `language`, `topic` and `groups`. A known id is replaced, and keeps its groups unless others are given.
    New documents in a file that was imported with --groups take those too.
    """
    if overwrite and keep_both:
        raise BadInput("pass --replace or --keep-both, not both")
    findings, rules = Findings(), _rules(target, columns)
    rules = _reading_scans(rules, target) if ocr else rules
    with staged(read_files(files, findings, rules, delete), in_memory=_BATCHES_IN_MEMORY) as batches:
        for note in findings.notes:
            tell(note)
        report_problems(findings, skip_bad, "nothing was changed. Correct the file, or pass --skip-bad")
        if not delete:
            refuse_unmatched(rules.naming, findings)
            _refuse_stray_groups(findings, groups)
        with target.open() if delete else target.create(regions, replicas) as engine:
            on_conflict: OnConflict = "replace" if overwrite else "keep both" if keep_both else "refuse"
            ids = RowIds(engine.node, findings.tables, rules.naming, on_conflict)
            restrictions = Restrictions(engine.node, groups)
            if not delete:
                ids.check()
                records = chain.from_iterable(map(ids.applied, batches))
                restrictions.survey(records, _remembered_groups(engine.node, files, groups))
                remember_columns(engine.node, columns.asked, columns.removed)
            left_over = [] if delete else ids.left_over()
            submit = partial(submit_imported, engine.node, start=False, findings=findings, restrictions=restrictions)
            count = sum(submit(_changes(batch, ids, delete)) for batch in batches)
            batches.release()
            if left_over:
                submit_imported(engine.node, list(map(deletion_of, left_over)), start=False)
            tell(f"Indexing {counted(count, 'deletion' if delete else 'document')}")
            settle(engine.node, embedding=None if delete else EmbeddingProgress(engine.node.clock))
            if not delete and recognise_scans(engine.node, _tell_recognised):
                settle(engine.node, embedding=EmbeddingProgress(engine.node.clock))
            total = sum(count_by_region(engine.node).values())
    _report(findings, restrictions, delete, count, total)
    if left_over:
        show(f"  {len(left_over):,} deleted: the file now has fewer rows of that name or code")


def _report(findings: Findings, restrictions: Restrictions, delete: bool, count: int, total: int) -> None:
    if findings.unused_fields and not delete:
        tell(f"Fields that are not indexed: {', '.join(sorted(findings.unused_fields))}")
    show(f"{'Deleted' if delete else 'Imported'} {count - findings.unknown:,}; the index now has {total:,} searchable")
    if restrictions.restricted:
        show(f"  {restrictions.restricted:,} restricted to groups")
    if findings.unknown:
        show(f"  {findings.unknown:,} skipped: the index has no such id")
    if findings.textless:
        show(f"  {findings.textless:,} with no readable text, indexed by name")
    if findings.scans:
        show(f"  {findings.scans:,} with scanned pages, which --ocr reads")
    for cause, number in [*findings.skipped.most_common(), ("bad", findings.bad)]:
        if number:
            show(f"  {number:,} skipped: {cause}")


def _refuse_stray_groups(findings: Findings, groups: Groups | None) -> None:
    if groups is None and (stray := findings.stray_groups[:40]):
        raise BadInput(
            f"`{stray}` restricts nothing, so nothing was changed. If it says who may see a document, call it "
            f"`groups`. If not, give --fields {shlex.quote(stray)} to keep it, or --ignore {shlex.quote(stray)}"
        )


def _remembered_groups(node: Node, files: Sequence[str], given: Groups | None) -> set[Groups]:
    """Those that are given replace them."""
    names = [origin_of(name) for name in files if name != "-"]
    if given is not None:
        write_file_groups(node, names, given)
    return read_file_groups(node, names)


def _changes(batch: list[Record], ids: RowIds, delete: bool) -> list[Record]:
    records = ids.applied(batch)
    return [deletion_of(record.key) for record in records] if delete else records


def _rules(target: Target, columns: ColumnFlags) -> ImportRules:
    """No engine is made until the files are known to be good."""
    try:
        with target.open() as engine:
            return replace(rules_of(engine.node), naming=columns.naming(read_settings(engine.node)))
    except NotFound:
        return ImportRules(naming=columns.naming(Settings()))


def _reading_scans(rules: ImportRules, target: Target) -> ImportRules:
    with target.open() if target.stack else nullcontext() as engine:
        if engine is None or "ocr" in engine.node.lacks:
            require_tesseract()
    return replace(rules, extraction=lambda address: structs.replace(rules.extraction(address), ocr=True))


def _tell_recognised(pages: int) -> None:
    tell(f"Reading scans, {counted(pages, 'page')} so far")


def read_files(files: Sequence[str], findings: Findings, rules: ImportRules, keys_only: bool) -> Iterator[Record]:
    told, count = time.monotonic(), 0
    for name in files:
        with click.open_file(name, "rb") as stream:
            label = "standard input" if name == "-" else name
            for record in read_import(stream, label, findings, rules, keys_only=keys_only, folder=_folder_of(name)):
                yield record
                count += 1
                if time.monotonic() - told > _PROGRESS_SECONDS:
                    told = time.monotonic()
                    tell(f"Read {count:,}")


def _folder_of(name: str) -> str:
    """The same by whatever path the file is named."""
    return short_name(Path(name).resolve().parent.as_uri()) if name != "-" and Path(name).is_file() else ""


def report_problems(findings: Findings, go_on: bool, consequence: str) -> None:
    for problem in findings.problems:
        tell(problem)
    if findings.bad > len(findings.problems):
        tell(f"and {findings.bad - len(findings.problems):,} more")
    if findings.bad and not go_on:
        raise BadInput(f"{counted(findings.bad, 'problem')} found, so {consequence}")
