"""The rules that sources have for an address, which also hold for what is imported under it."""

from collections.abc import Iterable
from zlib import crc32

from msgspec.structs import replace

from sontra.crawl.policy.scope import Scope
from sontra.extract.addresses import normalise
from sontra.extract.results import Options
from sontra.ledger.sources import Source


class Coverage:
    def __init__(self, sources: Iterable[Source] = ()) -> None:
        scopes = (Scope(source) for source in sources if source.state in ("active", "paused"))
        self._scopes = sorted(scopes, key=lambda scope: (-len(scope.folder), scope.options.scope == "domain"))

    def sources(self, address: str) -> list[Source]:
        """Those whose host and folder hold it, the narrowest first. Patterns only say what is to be fetched."""
        if not self._scopes or not (url := address if address.startswith("file:///") else normalise(address)):
            return []
        return [scope.source for scope in self._scopes if scope.inside(url)]

    def extraction(self, address: str) -> Options:
        """The narrowest source's options, leaving out whatever any of the sources drops."""
        if not (sources := self.sources(address)):
            return Options()
        drop = dict.fromkeys(selector for source in sources for selector in source.options.drop)
        return replace(extraction_of(sources[0]), drop=tuple(drop), fields=_fields_of(sources))


def extraction_of(source: Source, url: str = "") -> Options:
    """With an address, the selectors and fields of the sources that overlap it there hold too."""
    options = source.options
    keep, drop = options.keep, options.drop
    others = [other for other, _ in Scope(source).overlapping(url)] if url and source.overlaps else []
    for other in others:
        keep, drop = keep or other.options.keep, tuple(dict.fromkeys((*drop, *other.options.drop)))
    fields = _fields_of([*others, source])
    return Options(keep, drop, options.articles, options.media, options.keep_assets, fields, ocr=options.ocr)


def field_digest(source: Source) -> int:
    """Of all that decides its pages' fields. 0 where they have none."""
    ruling = (one for one in (source, *source.overlaps) if one.options.fields)
    rules = [(one.start, one.options.scope, sorted(one.options.fields.items())) for one in ruling]
    return (crc32(repr(rules).encode()) or 1) if rules else 0


def _fields_of(sources: Iterable[Source]) -> dict[str, str]:
    """Of two rules for one field, the narrower source's holds."""
    widest_first = sorted(sources, key=lambda source: len(source.start))
    return {name: rule for source in widest_first for name, rule in source.options.fields.items()}
