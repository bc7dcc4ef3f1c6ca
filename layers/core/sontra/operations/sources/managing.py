"""What an operator does to sources. A source is named by its id, its name, or its address or folder."""

import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from sontra.cluster.source_mirror import mirror_sources
from sontra.crawl.fetch.guard import networks_named_by
from sontra.crawl.frontier.editing import seed
from sontra.crawl.frontier.overlaps import binding_rules, overlaps_of, rivals_of, share_rules
from sontra.crawl.frontier.revisiting import apply_rules, reopen_hosts, revisit_all
from sontra.crawl.policy.claims import Claims
from sontra.crawl.policy.local_content import is_local
from sontra.crawl.policy.scope import Scope, first_match
from sontra.crawl.removal.review import confirm
from sontra.errors import BadInput, Damaged, NotFound, Unavailable
from sontra.extract.addresses import normalise, parts_of
from sontra.ledger.hosts import align_hosts, short_name
from sontra.ledger.membership import read_membership
from sontra.ledger.settings import read_settings
from sontra.ledger.sources import Source, SourceOptions, change_source, read_claims, read_source, read_sources
from sontra.ledger.urls import read_urls
from sontra.maintenance.reextraction import drop_excluded_media
from sontra.maintenance.settings import mirror_everywhere
from sontra.maintenance.source_removal import finish_removal
from sontra.node import Node
from sontra.operations.config.privacy import retire_credentials
from sontra.operations.sources.audience import announce_groups, narrow_first
from sontra.operations.sources.options import (
    CUMULATIVE,
    Location,
    amended_options,
    changed_options,
    differences,
    locate,
    removals,
    start_of,
)
from sontra.operations.sources.readers import require_readers
from sontra.operations.sources.refreshing import Page, check_page, find_page, refresh_page, refresh_start
from sontra.rights import Groups

_PACING = ("name", "delay", "fetchers", "timeout", "order", "max_pages", "groups")
"""The options that have no bearing on pages that were read already."""
_NEEDS_KEY = (
    "a source with `headers`, or with a token in its address, may hold pages from behind a login, and anyone can "
    "search this engine. Make it private first, with `sontra key`, or say who may see them with --groups"
)


def add_source(
    node: Node, location: str, changes: Mapping[str, object] | None = None, *, typed: bool = False, afresh: bool = False
) -> Source:
    """Add a source, or change the options of a known one. Patterns add up, unless `afresh` says these are all.

    `typed` says that the address was named on a command line, which on an embedded engine allows a private one.
    """
    place = locate(location)
    may_be_private = typed and node.platform.on_operators_machine and not place.folder
    named = networks_named_by(parts_of(place.name).host) if may_be_private else ()

    def options_of(old: Source) -> SourceOptions:
        if afresh:
            options = changed_options(SourceOptions(), changes or {}, place)
        else:
            options = amended_options(old.options, changes or {}, place)
        if old.state == "removed" and (changes or {}).get("groups") is None:
            return replace(options, groups=inherited_groups(node, place, options))
        return options

    return store_source(node, _known_as(node, place), place, options_of, named)


def inherited_groups(node: Node, place: Location, options: SourceOptions) -> Groups:
    """A new source in a restricted place, or in one that was removed as such, is public only if it says so."""
    source = Source("", place.name, start_of(place, options), folder=place.folder, options=options)
    return Claims(read_claims(node)).groups_around(source)


def store_source(
    node: Node,
    before: Source,
    place: Location,
    options_of: Callable[[Source], SourceOptions],
    named: tuple[str, ...] = (),
) -> Source:
    """Write a source with the options that follow from its row, and put them into effect."""
    sources, claims = read_sources(node), read_claims(node)

    def added(old: Source) -> Source:
        options = options_of(old)
        state: Literal["paused", "active"] = "paused" if old.state == "paused" else "active"
        source = replace(old, state=state, options=options, named_networks=named or old.named_networks, withheld=None)
        if old.state == "removed" or place.folder:
            source = replace(
                source, location=place.name, folder=place.folder, start=start_of(place, options), former=()
            )
        if old.state == "removed":
            source = replace(source, serial=1 + max((other.serial for other in claims), default=0))
        _check_against_engine(node, source)
        was_read = old.state != "removed"
        return replace(
            source,
            overlaps=overlaps_of(source, sources),
            rivals=rivals_of(source, claims),
            had_credentials=not source.credentialed and (old.had_credentials or (was_read and old.credentialed)),
            was_local=not is_local(source) and (old.was_local or (was_read and is_local(old))),
        )

    unconfirmed = narrow_first(node, before, added(before))
    source = change_source(node, before.id, added)
    # Whoever removes the key does so and then looks at the sources, so one of us sees the other.
    if source.needs_private_engine and not read_settings(node).private:
        change_source(node, source.id, lambda now: replace(before, revision=now.revision, had_credentials=True))
        retire_credentials(node, source.id)
        raise BadInput(_NEEDS_KEY)
    mirror_sources(node)
    _take_effect(node, before, source)
    if source.changed != before.changed:
        pinned = read_settings(node).pin_groups
        share_rules(node)
        if read_settings(node).pin_groups != pinned:
            mirror_everywhere(node, read_membership(node).live)
    announce_groups(node, before, source, unconfirmed)
    return source


def add_or_refresh(
    node: Node,
    location: str,
    changes: Mapping[str, object],
    *,
    typed: bool = False,
    separate: bool = False,
    tell: Callable[[str], None] = lambda notice: None,
) -> Source | Page:
    """What naming a location means: a page of the source that it lies in, unless it is to be `separate`."""
    page = find_page(node, location)
    if page is None:
        source = add_source(node, location, changes, typed=typed)
        refresh_start(node, source)
        return source
    if separate:
        return add_source(node, location, _set_apart(node, page, changes), typed=typed)
    if ignored := check_page(node, page, changes):
        tell(f"{page.url} is fetched with the options of {page.source.label}, which keeps its own {', '.join(ignored)}")
    [row] = read_urls(node, [page.url])
    refresh_page(node, page)
    return page._replace(indexed=bool(row and row.indexed))


def change_sources(node: Node, changes: Mapping[str, object]) -> list[Source]:
    """Change the options of all. A pattern or a header is taken out of those that have it."""
    sources = [source for source in read_sources(node) if source.state != "removing"]

    def had(source: Source, name: str) -> list[str]:
        fold = str.lower if name == "headers" else str
        return [entry for entry in removals(changes, name) if fold(entry) in map(fold, getattr(source.options, name))]

    for name in CUMULATIVE:
        if unknown := set(removals(changes, name)).difference(*(had(source, name) for source in sources)):
            raise BadInput(f"no source has {min(unknown).partition(': ')[0]!r} in its `{name}`")
    return [
        add_source(node, source.location, {**changes, **{f"remove_{name}": had(source, name) for name in CUMULATIVE}})
        for source in sources
    ]


def find_source(node: Node, name: str) -> Source:
    if name and "\0" not in name:
        spellings = {name, normalise(name) or str(Path(name).expanduser().resolve())}
        for source in read_sources(node):
            if spellings & {source.id, source.options.name, source.location, source.start}:
                return source
    raise NotFound(f"there is no source {name!r}. `sontra source list` shows them")


def pause_source(node: Node, name: str) -> Source:
    """Fetch nothing more of it. Its pages stay searchable."""
    return _set_state(node, name, "paused")


def resume_source(node: Node, name: str) -> Source:
    return _set_state(node, name, "active")


def recrawl_source(node: Node, name: str) -> Source | Page:
    """Make every known URL of a source due now, once; or just the page of one that is named."""
    try:
        source = find_source(node, name)
    except NotFound:
        if (page := find_page(node, name)) is None:
            raise
        check_page(node, page, {})
        refresh_page(node, page)
        return page
    revisit_all(node, source.id, unconditionally=False)
    return source


def remove_source(node: Node, name: str, *, wait: bool = True) -> Source:
    """Take it and its documents out. Without `wait`, the schedule does the long part."""
    source = _set_state(node, name, "removing")
    if wait:
        finish_removal(node, source)
    return source


def confirm_source(node: Node, name: str) -> int:
    """Accept a source as it now is: held changes happen and its alarms end. Says how many pages that concerns."""
    return confirm(node, find_source(node, name))


def _known_as(node: Node, place: Location) -> Source:
    """The source that the location stands for, also where another one's start has redirected to it."""
    known = (source for source in read_sources(node) if place.name in (source.location, source.start))
    source = next(known, None) or Source(short_name(place.name, 5))
    if source.state == "removing":
        finish_removal(node, source)
    return read_source(node, source.id) or source


def _check_against_engine(node: Node, source: Source) -> None:
    options = source.options
    require_readers(options, node)
    if source.needs_private_engine and not read_settings(node).private:
        raise BadInput(_NEEDS_KEY)
    regions = read_membership(node).names
    if unknown := [region for region in options.regions if region not in regions]:
        raise BadInput(f"there is no region {unknown[0]!r} to pin the source to; the regions are {', '.join(regions)}")
    if options.name and any(
        other.options.name == options.name and other.id != source.id for other in read_sources(node)
    ):
        raise BadInput(f"another source is already named {options.name!r}")


def _set_apart(node: Node, page: Page, changes: Mapping[str, object]) -> Mapping[str, object]:
    """A place that another source excludes becomes a source only where that pattern is named, to be waived."""
    waived = removals(changes, "exclude")
    for other in read_sources(node):
        address = Scope(other).address_for(page.source, page.url)
        if address and (pattern := first_match(tuple(set(other.options.exclude) - set(waived)), address)):
            raise BadInput(
                f"{other.label} keeps {page.url} out with the exclude pattern {pattern}. To read it all the same as a "
                f"source of its own, add --remove-exclude {shlex.quote(pattern)}"
            )
    return {name: value for name, value in changes.items() if name != "remove_exclude"}


def _take_effect(node: Node, before: Source, source: Source) -> None:
    changed = set(differences(before.options, source.options))
    if binding_rules(before) != binding_rules(source):
        changed.add("overlaps")
    align_hosts(node, source.id)
    reopen_hosts(node, source.id, recall=bool(changed))
    if source.had_credentials:
        retire_credentials(node, source.id)
    seed(node, source)
    if before.state == "removed":
        return
    if changed.difference([*_PACING, "reread", "fields"]):
        apply_rules(node, source)
    # A folder is cheap to look through, and whoever names it again has probably just changed it.
    elif "reread" in changed or source.folder:
        revisit_all(node, source.id, unconditionally=False)
    if set(source.options.exclude) - set(before.options.exclude):
        # The visits that are now due do the same, should the index be out of reach.
        with suppress(Damaged, Unavailable):
            drop_excluded_media(node, source)


def _set_state(node: Node, name: str, state: Literal["active", "paused", "removing"]) -> Source:
    found = find_source(node, name)
    source = change_source(
        node, found.id, lambda old: replace(old, state=state) if old.state in ("active", "paused") else old
    )
    align_hosts(node, source.id)
    mirror_sources(node)
    return source
