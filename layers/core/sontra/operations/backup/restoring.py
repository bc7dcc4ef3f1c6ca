"""Putting a copy's settings, sources and records into an engine, without losing what is newer there."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import asdict, replace

from sontra.cluster.copies import retrying
from sontra.cluster.source_mirror import mirror_sources
from sontra.crawl.frontier.editing import refetch, seed
from sontra.crawl.frontier.overlaps import share_rules
from sontra.crawl.frontier.restoring import restore_urls
from sontra.crawl.policy.coverage import Coverage
from sontra.crawl.policy.scope import Scope
from sontra.errors import BadInput, Damaged, Unavailable
from sontra.extract.stored import is_outdated
from sontra.indexing.batches import submit
from sontra.ledger.bans import read_forgotten
from sontra.ledger.membership import read_membership
from sontra.ledger.setting_times import read_times, time_key, write_times
from sontra.ledger.settings import read_settings
from sontra.ledger.sources import Source, change_source, read_claims, read_sources
from sontra.ledger.urls import Role
from sontra.maintenance.reextraction import extractor_of
from sontra.maintenance.regrouping import regroup_source
from sontra.maintenance.settings import mirror_everywhere, update_settings
from sontra.node import Node
from sontra.operations.backup.archive import Header
from sontra.operations.backup.groups import groups_of_added, load_withheld, narrow_source
from sontra.operations.backup.precedence import Verdict, has_content, judge, merge_settings, read_held
from sontra.operations.config.meaning import delete_unused_models, store_model
from sontra.operations.importing import read_coverage
from sontra.operations.restricting import Restrictions
from sontra.operations.sources.audience import restrict_imports
from sontra.operations.sources.managing import add_source
from sontra.operations.wording import counted, listed
from sontra.records import Record, Version, with_groups
from sontra.rights import narrowed
from sontra.settings import Settings

NEEDS_KEY = (
    "the copy holds pages from behind a login, but no valid search key, and anyone can search this engine. "
    "Make it private first, with `sontra key`"
)
_SECRETS = ("search_key_hash", "admin_token_hash")
_EXAMPLES = 10
_KEPT = {
    "newer": ("document that is newer here", "documents that are newer here"),
    "undated": ("document that may be newer here", "documents that may be newer here"),
    "undeleted": ("document that the copy has deleted", "documents that the copy has deleted"),
    "deleted": ("deletion that may be newer than the copy", "deletions that may be newer than the copy"),
}


def load_settings(node: Node, header: Header, overwrite: bool) -> list[str]:
    """Gives what was kept. The key and the token stay the engine's own, unless it has none."""
    for region in read_membership(node).live if header.topic_model else ():
        node.bucket_of(region).put(header.settings.topic_model, header.topic_model)
    if header.settings.meaning:
        store_model(node, header.settings.meaning, header.embedding_model)
    own_times, attempts = read_times(node), []

    def change(before: Settings) -> Settings:
        attempts.append(merge_settings(before, own_times, header.settings, header.setting_times, overwrite))
        secrets = {name: getattr(before, name) or getattr(header.settings, name) for name in _SECRETS}
        return replace(attempts[-1].settings, **secrets)

    update_settings(node, change)
    if header.settings.meaning or time_key(("meaning", "")) in attempts[-1].times:
        delete_unused_models(node)
    write_times(node, attempts[-1].times)
    return attempts[-1].kept


def access_left_behind(header: Header, own: Settings, now: float) -> Iterator[str]:
    """What opened the copy's engine and does not open this one. It may have been revoked since, so it stays out."""
    known = {grant.hash for grant in own.all_grants}
    for grant in header.settings.grants:
        if grant.hash not in known and not grant.has_expired(now):
            rights = ", ".join(grant.groups or grant.scopes)
            command = "sontra grant" if grant.groups else "sontra token --scope"
            yield f"Not copied: the {grant.label} ({rights}). If it is still needed, make another with `{command}`"
    if header.had_login and not own.login:
        yield "Not copied: the setting for the site's login. Until `sontra jwt` is run, its tokens are refused"


def load_sources(
    node: Node, header: Header, *, unpin: bool, overwrite: bool, tell: Callable[[str], None]
) -> tuple[list[Source], list[str]]:
    """Gives the sources that were added, and what was kept of those that the engine knew."""
    known = {source.id: source for source in read_sources(node, removed=True)}
    added, kept, claims = [], [], read_claims(node)
    for source in header.sources:
        fitted = replace(source, options=replace(source.options, regions=())) if unpin else source
        own = known.get(source.id)
        if own and own.state in ("active", "paused"):
            own = narrow_source(node, own, source.options.groups, tell)
            fitted = replace(fitted, options=replace(fitted.options, groups=own.options.groups))
            if own.options != fitted.options and not (overwrite and _take_options(node, fitted, tell)):
                kept.append(f"the options of {own.label}")
        elif own and not overwrite:
            kept.append(f"the removal of {source.label}")
        else:
            options = replace(fitted.options, groups=groups_of_added(source, claims, header.sources))
            added.append(_add(node, replace(fitted, options=options), tell))
    load_withheld(node, header.withheld, tell)
    mirror_sources(node)
    share_rules(node)
    mirror_everywhere(node, read_membership(node).live)
    if any(source.options.groups for source in added):
        restrict_imports(node)
    return added, kept


def _take_options(node: Node, source: Source, tell: Callable[[str], None]) -> bool:
    try:
        add_source(node, source.location, asdict(source.options), afresh=True)
    except BadInput as error:
        tell(f"{source.label} cannot have the copy's options: {error}")
        return False
    return True


def _add(node: Node, source: Source, tell: Callable[[str], None]) -> Source:
    if source.named_networks and not (node.platform.on_operators_machine or source.options.allow_private):
        # Naming a private address allowed it on that machine, not in the cloud.
        source = replace(source, named_networks=(), state="paused", was_local=True)
        tell(f"{source.label} is at a private address, so it is paused here")
    if source.id in read_settings(node).regrouped:
        regroup_source(node, source.id, source.options.groups)
    added = change_source(node, source.id, partial(_in_place_of, source))
    seed(node, added)
    return added


def _in_place_of(source: Source, before: Source) -> Source:
    return replace(source, revision=before.revision)


@dataclass
class RecordLoader:
    """Made once the sources and settings are in place."""

    node: Node
    theirs: Sequence[Source]
    version: Version
    overwrite: bool
    documents: int = 0
    has_undated: bool = False
    same: int = 0
    excluded: int = 0
    restricted: int = 0
    _kept: Counter[Verdict] = field(default_factory=Counter)
    _examples: dict[Verdict, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self._forgotten, self._coverage = set(read_forgotten(self.node)), read_coverage(self.node)
        self._scopes = {source.id: Scope(source) for source in read_sources(self.node) if source.state != "removing"}
        self._their_scopes = {source.id: Scope(source) for source in self.theirs}
        self._extract_again = extractor_of(self.node)
        self._their_coverage = Coverage(self.theirs)
        self._restrictions = Restrictions(self.node)
        self._private = read_settings(self.node).private

    def load(self, batch: Sequence[Record]) -> None:
        offered = [record for record in batch if self._is_wanted(record)]
        if not self._private and any(map(self._needs_private_engine, offered)):
            raise BadInput(NEEDS_KEY)
        keys = [record.key for record in offered]
        held = {} if self.overwrite else retrying(lambda: read_held(self.node, keys), Damaged, Unavailable)
        taken, same = [], []
        for record in offered:
            verdict = judge(record, held.get(record.key))
            if verdict == "take":
                taken.append(self._fitted(record))
            elif verdict == "same":
                same.append(held[record.key].record)
            else:
                self._kept[verdict] += 1
                self.has_undated |= verdict == "undated" or not (record.changed or has_content(record))
                self._examples[verdict] = [*self._examples[verdict], record.key][:_EXAMPLES]
        if taken := self._no_wider(taken):
            submit(self.node, taken, start=False, imported=True)
        # What the ledger remembers of these pages is no longer what the index holds.
        refetch(self.node, (record.key for record in taken if "://" in record.key and self._was_crawled(record)))
        # Those that are here already may have come from a copy that was cut short before it wrote their rows.
        restore_urls(self.node, [record for record in (*taken, *same) if record.source])
        self.documents += sum(bool(record.documents) for record in taken)
        self.same += sum(bool(record.documents) for record in same)

    def kept(self) -> Iterator[str]:
        for verdict, count in self._kept.items():
            yield f"{counted(count, *_KEPT[verdict])}: {listed(self._examples[verdict], count)}"

    def _no_wider(self, records: Sequence[Record]) -> list[Record]:
        """An import is shown to nobody who is kept from it here. A crawled page has its source's groups."""
        held = self._restrictions.in_force([record for record in records if record.documents and not record.source])
        result = [with_groups(one, narrowed(held.get(one.key, ()), one.audience.groups)) for one in records]
        self.restricted += sum(one is not before for one, before in zip(result, records, strict=True))
        return self._restrictions.with_last_groups(result)

    def _needs_private_engine(self, record: Record) -> bool:
        scope = self._scopes.get(record.source)
        has_groups = scope.options.groups if scope else record.audience.groups
        return bool(record.credentialed) and has_content(record) and not has_groups

    def _was_crawled(self, record: Record) -> bool:
        return bool(record.source or self._coverage.sources(record.key))

    def _is_wanted(self, record: Record) -> bool:
        if record.key in self._forgotten:
            return False
        if not (record.source and has_content(record)):
            return True
        if not (scope := self._scopes.get(record.source)):
            return False
        if self._objection(scope, record) and not self._objection(self._their_scopes.get(record.source), record):
            self.excluded += bool(record.documents)
            return False
        return True

    def _objection(self, scope: Scope | None, record: Record) -> str:
        role: Role = "page" if record.documents else "asset"
        return scope.objection(record.key, scope.role_for(record.key, role)) if scope else ""

    def _is_read_otherwise(self, address: str) -> bool:
        return self._coverage.extraction(address) != self._their_coverage.extraction(address)

    def _fitted(self, record: Record) -> Record:
        """Under this engine's rules, which may drop more than those by which it was read."""
        if record.documents and record.original and (is_outdated(record) or self._is_read_otherwise(record.key)):
            record = self._extract_again(record)[1]
        scope = self._scopes.get(record.source)
        sources = [scope.source] if scope else []
        if scope and scope.options.groups:
            record = with_groups(record, scope.options.groups)
        if record.pool and record.documents and not record.source:
            sources = self._coverage.sources(record.documents[0].url or record.key)
        return replace(record, version=self.version, pool=sources[0].pool if sources else "")
