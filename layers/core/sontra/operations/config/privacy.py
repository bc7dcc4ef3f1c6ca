"""Whether an engine holds what only some may read, and making it public once it holds none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from msgspec.structs import replace

from sontra.cluster.copies import record_lists
from sontra.cluster.source_mirror import mirror_sources
from sontra.cluster.state import read_cluster_state
from sontra.crawl.frontier.leases import is_live
from sontra.crawl.frontier.revisiting import reopen_hosts, revisit_all, take_out
from sontra.errors import BadInput, Unavailable
from sontra.index.shard import content_stamp
from sontra.indexing.batches import waiting_batches
from sontra.ledger.hosts import read_hosts
from sontra.ledger.membership import read_membership
from sontra.ledger.setting_times import recording_times
from sontra.ledger.settings import change_settings, read_settings
from sontra.ledger.sources import Source, change_source, read_sources
from sontra.ledger.urls import every_url, read_urls, urls_of
from sontra.maintenance.regrouping import regroup_source
from sontra.maintenance.settings import update_settings
from sontra.node import Node
from sontra.operations.upkeep import Progress, settle
from sontra.operations.wording import counted
from sontra.records import Record, Version, key_hash

_STAYS = "the engine must stay private while"


def settle_and_release(node: Node, *, embedding: Progress | None = None) -> None:
    """`settle`, and then unmark the sources of which nothing local is left in the index."""
    clean = formerly_local(node)
    settle(node, embedding=embedding)
    for source in clean:
        change_source(node, source.id, partial(_unmarked, source))
    if clean:
        mirror_sources(node)


def retire_credentials(node: Node, source_id: str) -> None:
    """The step after a source has lost its credentials: stop all fetching with them, and read everything without."""
    reopen_hosts(node, source_id, recall=True)
    # A worker may upload what it read with them at any later time. A deletion outranks that.
    take_out(node, source_id, (url for url in urls_of(node, source_id) if url.claim or (url.unsure and not url.stored)))
    revisit_all(node, source_id, unconditionally=True)
    change_source(node, source_id, partial(replace, had_credentials=False))
    mirror_sources(node)


def make_public(node: Node) -> None:
    """Remove the key from the ledger's settings, unless anything that was read with credentials lacks groups."""
    key = read_settings(node).search_key_hash
    if not key:
        return
    for source in read_sources(node):
        if source.had_credentials and not source.credentialed:
            retire_credentials(node, source.id)
        if source.options.groups:
            # A repair that lost the settings has lost any change of groups with them.
            regroup_source(node, source.id, source.options.groups)
    sources = read_sources(node)
    _check_sources(node, sources)
    if down := [region.name for region in read_membership(node).regions if region.down]:
        raise _unreachable(down)
    settle(node)
    _check_records(node, sources)
    # Suggestions and link text come from pages too, of which the last may have gone only just now.
    settle(node)
    _check_sources(node, sources := read_sources(node))
    change_settings(node, recording_times(node, partial(replace, search_key_hash="")))
    # Whoever gives a source credentials writes it and then looks at the key, so one of us sees the other.
    if any(source.needs_private_engine for source in read_sources(node)):
        update_settings(node, lambda settings: replace(settings, search_key_hash=settings.search_key_hash or key))
        raise BadInput(f"{_STAYS} a source has credentials, and one was given them just now")


def check_may_lose_groups(node: Node, source: Source) -> None:
    """On a public engine, groups are all that guards what a source has read with credentials."""
    if read_settings(node).private:
        return
    stays = "the source must keep its groups while"
    advice = "Crawl it again with `--header ''` and its groups, and then with --public; or remove it and add it anew"
    if source.credentialed and source.state != "removed":
        raise BadInput(f"{stays} it holds pages from behind a login. {advice}")
    if source.had_credentials:
        retire_credentials(node, source.id)
    _check_workers(node, source, stays)
    if waiting_batches(node, read_cluster_state(node)):
        settle(node)
    if key := next((record.key for record in _secret_records(node) if record.source == source.id), ""):
        raise BadInput(f"{stays} it holds pages that may be from behind a login, such as {key}. {advice}")


def _unmarked(seen: Source, source: Source) -> Source:
    return replace(source, was_local=False) if source.changed == seen.changed else source


def _check_sources(node: Node, sources: Sequence[Source]) -> None:
    for source in sources:
        if source.options.groups:
            continue
        if source.credentialed and source.state == "removing":
            raise BadInput(f"{_STAYS} {source.label} is being removed. Let `sontra crawl` finish that first")
        if source.credentialed:
            raise BadInput(
                f"{_STAYS} the source {source.id} ({source.label.partition('?')[0]}) reads pages from behind a login. "
                f"Crawl it again with --groups, or take it out with `sontra source remove {source.id}`"
                + (", or crawl it again with `--header ''`" if source.options.headers else "")
            )
        _check_workers(node, source, _STAYS)


def _check_workers(node: Node, source: Source, stays: str) -> None:
    leases = (lease for host in read_hosts(node, source.id) for lease in host.leases)
    if any(lease.revoked and is_live(node, lease) for lease in leases):
        raise BadInput(f"{stays} {source.label} is being fetched with its former options. Try again in a minute")


def _check_records(node: Node, sources: Sequence[Source]) -> None:
    regrouped = read_settings(node).regrouped
    keys = sorted({record.key for record in _secret_records(node) if not record.audience.current(regrouped)})
    if not keys:
        return
    owners = Counter(row.source if row else "" for row in read_urls(node, keys[:1000]))
    remedies = [f"`sontra source remove {source.id}`" for source in sources if source.id in owners]
    advice = (
        f"`sontra crawl --again` replaces those that can be read without one. `sontra forget` takes out a page, "
        f"and {' and '.join(remedies)} all"
        if remedies
        else "Delete them by id, or with `sontra forget`"
    )
    raise BadInput(
        f"{_STAYS} it holds {counted(len(keys), 'page')} that may be from behind a login, such as {keys[0]}. {advice}"
    )


def _secret_records(node: Node) -> Iterator[Record]:
    """A record of format 1 does not say how it was read. It is open if it was fetched under the present options.

    Any change of a source's headers makes its rows unsure, until each has a new record.
    """
    sure: dict[int, Version] = {}
    stored: dict[int, bool] = {}
    for url in every_url(node):
        stored[number := key_hash(url.url)] = url.stored
        if not url.unsure:
            sure[number] = url.version or (0, 0)
    for record in _every_record(node):
        if record.credentialed is not None:
            secret = record.credentialed
        elif (number := key_hash(record.key)) in stored:
            # Without its original, only the row tells a page's image or style from a deletion.
            has_content = bool(record.documents) or (stored[number] and not record.purge)
            secret = has_content and (number not in sure or record.version < sure[number])
        else:
            secret = bool(record.documents and record.source)
        if secret:
            yield record


def _every_record(node: Node) -> Iterator[Record]:
    """In every copy of every shard."""
    cluster = read_cluster_state(node)
    if silent := [name for name in cluster.membership.names if name not in cluster.roots]:
        raise _unreachable(silent)
    for shard in cluster.membership.shards:
        copies = ((region, cluster.manifest(region, shard)) for region in shard.holders)
        distinct = {content_stamp(manifest.parts): (region, manifest) for region, manifest in copies if manifest}
        slots = {*shard.slots, *shard.taking}
        held = (manifest.shard_copy(node.bucket_of(region), slots) for region, manifest in distinct.values())
        yield from chain.from_iterable(record_lists(held, originals=False))


def _unreachable(regions: Sequence[str]) -> Unavailable:
    return Unavailable(
        f"{_STAYS} {', '.join(regions)} cannot be reached, and may hold pages from behind a login. "
        "Try again when it is back, or after `sontra region remove`"
    )


def formerly_local(node: Node) -> list[Source]:
    """The marked sources whose local pages have all been replaced or deleted, though perhaps only in a batch."""
    marked = (source for source in read_sources(node, removed=True) if source.was_local and source.state != "removing")
    return [
        source
        for source in marked
        if not any(url.stored and (url.unsure or url.url.startswith("file:")) for url in urls_of(node, source.id))
    ]
