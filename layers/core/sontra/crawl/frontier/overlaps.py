"""Where sources overlap, each obeys what the others keep out: which of them fetches a page is a matter of chance.

A source carries those rules in its own row, so that whoever has the source can judge an address.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sontra.cluster.source_mirror import mirror_sources
from sontra.crawl.frontier.field_rules import announce_field_rules
from sontra.crawl.frontier.pin_groups import announce_pin_groups
from sontra.crawl.frontier.revisiting import apply_rules, reopen_hosts, take_out
from sontra.crawl.policy.scope import Scope, first_match
from sontra.crawl.render.admission import may_load_from
from sontra.ledger.sources import Source, SourceOptions, change_source, read_claims, read_sources
from sontra.ledger.urls import urls_of
from sontra.node import Node


def overlaps_of(source: Source, sources: Sequence[Source]) -> tuple[Source, ...]:
    others = (other for other in sources if other.id != source.id and other.state in ("active", "paused"))
    ruling = (other for other in others if _has_rules(other.options) and _meet(source, other))
    return tuple(rules for other in ruling if _has_rules((rules := _rules_for(source, other)).options))


def rivals_of(source: Source, claims: Sequence[Source]) -> tuple[Source, ...]:
    others = (other for other in claims if other.id != source.id and other.options.groups != source.options.groups)
    rivals = (other for other in others if _meet(source, other) or _may_load(source, other))
    return tuple(map(_extent_of, rivals))


def share_rules(node: Node) -> None:
    """Bring every source's copy of the others' rules up to date, and apply it to the pages already read."""
    sources, claims = read_sources(node), read_claims(node)
    for source in (source for source in sources if source.state != "removing"):
        overlaps, rivals = overlaps_of(source, sources), rivals_of(source, claims)
        if (overlaps, rivals) != (source.overlaps, source.rivals):
            changed = change_source(node, source.id, partial(replace, overlaps=overlaps, rivals=rivals))
            mirror_sources(node)
            reopen_hosts(node, source.id, recall=True)
            if _restricted(changed) - _restricted(source):
                # Their scripts may have put what is now restricted into their text.
                rendered = (url for url in urls_of(node, source.id) if url.claim or (url.stored and url.seen.rendered))
                take_out(node, source.id, rendered)
            if binding_rules(changed) != binding_rules(source):
                apply_rules(node, changed)
    announce_field_rules(node)
    announce_pin_groups(node)


def binding_rules(source: Source) -> tuple[list[Source], tuple[Source, ...]]:
    """What it has of the others' rules, but for their fields, which need no page fetched again."""
    others = (replace(other, options=replace(other.options, fields={})) for other in source.overlaps)
    return [other for other in others if _has_rules(other.options)], source.rivals


def _may_load(source: Source, other: Source) -> bool:
    """Whether the source's rendered pages can reach the addresses of a restricted one."""
    if not (source.options.renders and other.options.groups):
        return False
    places = (source.start, *(f"https://{host}/" for host in source.options.render_hosts))
    is_near = other.start.startswith("http") and any(map(Scope(other).is_site_of, places))
    return is_near or may_load_from(Scope(source), other.start)


def _restricted(source: Source) -> set[tuple[str, str]]:
    """The places that its rendered pages must keep out of."""
    rivals = source.rivals if source.options.renders else ()
    return {(one.start, repr(one.options)) for one in rivals if one.options.groups}


def _extent_of(source: Source) -> Source:
    options = source.options.extent()
    cut = Source(source.id, source.location, source.start, folder=source.folder, options=options, serial=source.serial)
    return cut if source.state in ("active", "paused") else replace(cut, withheld=options)


def _has_rules(options: SourceOptions) -> bool:
    return bool(options.exclude or options.include or options.drop or options.keep or options.fields)


def _meet(source: Source, other: Source) -> bool:
    if source.folder and other.folder:
        one, two = Path(source.location), Path(other.location)
        if one.is_relative_to(two) or two.is_relative_to(one):
            return True
    if not (source.folder or other.folder) and (source.options.linked_documents or other.options.linked_documents):
        return source.options.linked_documents or Scope(other).is_site_of(source.start)
    return Scope(source).spans(other.start) or Scope(other).reaches(source.start)


def _rules_for(source: Source, other: Source) -> Source:
    """As much of the other source as binds this one."""
    own, rules = source.options, other.options
    start = Scope(other).address_for(source, source.start)
    # Whoever names a place that the other leaves out has set it apart, to be read by other rules.
    exclude = tuple(pattern for pattern in rules.exclude if not (start and first_match((pattern,), start)))
    set_apart = bool(start and start != other.start and rules.include and not first_match(rules.include, start))
    # These say what a source is for, so a later and narrower one does not shrink an earlier one.
    is_later = source.serial > other.serial
    options = SourceOptions(
        scope=rules.scope,
        exclude=exclude,
        drop=rules.drop,
        fields=rules.fields,
        include=rules.include if is_later and not (own.include or set_apart) else (),
        keep=rules.keep if is_later and not own.keep else (),
    )
    return Source(other.id, other.location, other.start, folder=other.folder, options=options)
