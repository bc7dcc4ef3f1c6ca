"""Copying an engine, to a file or into another engine, while both go on working.

What travels is records and not segments, so the copy may have other regions, another backend or a later release.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from sontra.cluster.repair.models import find_embedding_model
from sontra.cluster.state import read_cluster_state
from sontra.errors import BadInput, Damaged, Unavailable
from sontra.indexing.batches import split_by_size, waiting_batches
from sontra.ledger.bans import Ban, read_bans
from sontra.ledger.imports import all_file_groups, narrow_file_groups
from sontra.ledger.last_loss import read_last_loss
from sontra.ledger.membership import change_membership, read_membership
from sontra.ledger.setting_times import read_times, revocation_key, time_key
from sontra.ledger.settings import read_settings
from sontra.ledger.sources import read_sources
from sontra.maintenance.settings import mirror_everywhere
from sontra.maintenance.takedowns import restore_bans
from sontra.node import Node
from sontra.operations.backup.archive import Header, read_archive
from sontra.operations.backup.exporting import every_record
from sontra.operations.backup.restoring import NEEDS_KEY, RecordLoader, access_left_behind, load_settings, load_sources
from sontra.operations.repair.verify import ledger_problems
from sontra.operations.sources.managing import pause_source, resume_source
from sontra.operations.upkeep import NotEmbedded, settle
from sontra.operations.wording import counted, listed
from sontra.records import Record, with_groups
from sontra.signals.topic_model import read_model

_LOWEST_COUNTER = -(2**31)


def _refuse(loss: str) -> None:
    raise Unavailable(f"the engine cannot be copied whole: {loss}")


def export(node: Node, tell_loss: Callable[[str], None] = _refuse) -> tuple[Header, Iterator[list[Record]]]:
    """`tell_loss` hears of each thing that is left out, some only as the records are read."""
    # A ledger that was lost would read as that of a public engine with no sources.
    membership = read_membership(node)
    # One that was rolled back may lack the search key and bans.
    if problems := ledger_problems(node):
        raise Unavailable(f"nothing is copied, since in {problems[0].region} {problems[0].detail}")
    own = read_settings(node)
    settings = replace(own, hidden=(), hidden_pins=(), pin_groups={}, regrouped={}, login=None)
    model = _topic_model(node, settings.topic_model, membership.live) if settings.topic_model else b""
    if settings.topic_model and not model:
        tell_loss("What was learnt from topic examples is damaged; `sontra topics learn` makes it again")
    stored = settings.meaning.stored if settings.meaning else ""
    embedding_model = find_embedding_model(node, stored, membership.live) if stored else None
    if stored and not embedding_model:
        tell_loss("The embedding model is damaged; `sontra meaning on --model NAME` installs it again")
    lost: dict[str, object] = {"topic_model": ""} if settings.topic_model and not model else {}
    lost |= {"meaning": None} if stored and not embedding_model else {}
    for shard in membership.emptied:
        tell_loss(f"Shard {shard} lost every copy and started again empty")
    header = Header(
        replace(settings, **lost),
        model,
        sources := [source for source in read_sources(node) if source.state in ("active", "paused")],
        pools=sorted({source.pool for source in sources} - {""}),
        bans=read_bans(node, lifted=True),
        setting_times=_without_times_of(lost, read_times(node)),
        last_loss=read_last_loss(node),
        had_login=own.login is not None,
        withheld=[source for source in read_sources(node, removed=True) if source.withheld],
        file_groups=all_file_groups(node),
        embedding_model=embedding_model[1] if embedding_model else b"",
    )
    records = (with_groups(one, one.audience.current(own.regrouped)) for one in every_record(node, tell_loss))
    return header, split_by_size(records)


def set_aside_if_fuller(path: Path, header: Header) -> Path | None:
    """Rename a backup from before the engine's last loss, which may be all that is left of what was lost."""
    if not (header.last_loss and path.is_file()):
        return None
    with suppress(BadInput):
        if read_archive(path)[0].last_loss != header.last_loss:
            names = (path.with_name(f"{path.name}.before-repair{f'-{n}' * (n > 1)}") for n in count(1))
            return path.rename(next(name for name in names if not name.exists()))
    return None


def load(
    node: Node,
    header: Header,
    batches: Iterable[list[Record]],
    *,
    unpin: bool = False,
    overwrite: bool = False,
    tell: Callable[[str], None],
) -> int:
    """What comes replaces what is older in the engine, or with `overwrite` whatever it meets. Counts documents."""
    if not unpin:
        _check_pools(node, header.pools)
    was_private = read_settings(node).private
    if not was_private and revocation_key(header.settings) in read_times(node):
        # The engine was made public after the copy, but only with what it held then.
        if overwrite:
            raise BadInput(
                "the copy is private, under a key that this engine has revoked, and --overwrite may bring back what "
                "was deleted before it was made public. Make it private first, with `sontra key`"
            )
        header = replace(header, settings=replace(header.settings, search_key_hash=""))
        tell("The copy's search key was revoked here, so this engine stays public")
    if any(source.needs_private_engine for source in header.sources) and not (was_private or header.settings.private):
        raise BadInput(NEEDS_KEY)
    # Two engines' versions say nothing about each other. These outrank all that is here, and nothing that comes later.
    membership = change_membership(node, lambda before: replace(before, generation=before.generation + 1))
    mirror_everywhere(node, membership.live)
    # First, so that a private engine's documents are never public.
    kept = load_settings(node, header, overwrite)
    if header.settings.private and not was_private:
        tell("The copy is private, so this engine now needs its search key. `sontra key` gives a new one")
    narrow_file_groups(node, header.file_groups)
    restore_bans(node, [*map(Ban, header.forgotten), *header.bans])
    # What waits to be indexed is newer work too.
    if waiting_batches(node, read_cluster_state(node)):
        settle(node)
    added, kept_sources = load_sources(node, header, unpin=unpin, overwrite=overwrite, tell=tell)
    loader = RecordLoader(node, header.sources, (membership.generation, _LOWEST_COUNTER), overwrite)
    for batch in batches:
        if loader.documents:
            tell(f"{counted(loader.documents, 'document')} so far")
        loader.load(batch)
    for source in added:
        (pause_source if source.state == "paused" else resume_source)(node, source.id)
    _report(loader, header, [*kept, *kept_sources], tell)
    _index(node, tell)
    return loader.documents


def _index(node: Node, tell: Callable[[str], None]) -> None:
    tell("Indexing ...")
    try:
        settle(node, embedding=lambda status: tell(f"Embedding {counted(status.waiting, 'document')} ..."))
    except NotEmbedded as error:
        tell(f"The {error}. `sontra meaning on` tries again")


def _report(loader: RecordLoader, header: Header, settings: list[str], tell: Callable[[str], None]) -> None:
    if loader.same:
        tell(f"Already here: {counted(loader.same, 'document')}")
    if loader.excluded:
        tell(f"Left out {counted(loader.excluded, 'page')} that this engine's sources exclude")
    kept = [*loader.kept(), *([listed(settings)] if settings else [])]
    for what in kept:
        tell(f"Kept {what}")
    if loader.has_undated:
        tell("The first release stored no times, so where its documents differ, the newer cannot be told")
    if loader.restricted:
        tell(f"Kept the groups of {counted(loader.restricted, 'document')} that the copy shows to more people")
    if (kept or loader.excluded) and not loader.overwrite:
        tell("To take the copy's instead, add --overwrite")
    for notice in access_left_behind(header, read_settings(loader.node), loader.node.clock.now()):
        tell(notice)


def _topic_model(node: Node, name: str, regions: Sequence[str]) -> bytes:
    for region in regions:
        with suppress(Damaged, Unavailable):
            read_model(name, data := node.bucket_of(region).get(name).data)
            return data
    return b""


def _without_times_of(lost: Iterable[str], times: dict[str, float]) -> dict[str, float]:
    """With its time, a model that was lost would pass for one that was removed."""
    keys = {time_key((name, "")) for name in lost}
    return {key: time for key, time in times.items() if key not in keys}


def _check_pools(node: Node, pools: Sequence[str]) -> None:
    working = read_membership(node).working
    for pool in pools:
        if set(pool.split(",")).isdisjoint(working):
            raise BadInput(
                f"some documents are pinned to {pool}, but this engine is in {', '.join(working)}. "
                "To store them here all the same, add --unpin"
            )
