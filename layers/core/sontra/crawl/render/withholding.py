"""The addresses whose text no rendered page may gain: those that are forgotten, and those of other readers."""

from collections.abc import Callable, Sequence

from sontra.crawl.policy.scope import Scope
from sontra.ledger.sources import Source
from sontra.ledger.urls import Url

TAKEN_DOWN, RESTRICTED = "it was taken down", "it belongs to a source with other groups"


class Withholding:
    """A page loads from outside its source's folder and host, so every source's claim counts."""

    def __init__(
        self, source: Source, claims: Sequence[Source], read_rows: Callable[[list[str]], Sequence[Url | None]]
    ) -> None:
        self._open = ((), source.options.groups)
        self._claims = {claim.id: Scope(claim) for claim in (*claims, source)}
        self._read_rows = read_rows

    def reason(self, url: str) -> str:
        """Empty if the page may have it. Scripts often add a query only to get past caches."""
        spellings = list(dict.fromkeys((url, url.partition("?")[0])))
        rows = [row for row in self._read_rows(spellings) if row]
        if any(row.forgotten for row in rows):
            return TAKEN_DOWN
        # A linked document has its source's groups wherever it lies.
        takers = (self._claims.get(row.source) for row in rows if row.role == "document")
        owners = (*takers, *map(self._owner_of, spellings))
        return RESTRICTED if any(owner and owner.options.groups not in self._open for owner in owners) else ""

    def _owner_of(self, url: str) -> Scope | None:
        covering = [scope for scope in self._claims.values() if scope.covers(url)]
        keeping = (scope for scope in covering if not any(scope.leaves_to(other, url) for other in covering))
        return max(keeping, key=lambda scope: scope.narrowness, default=None)
