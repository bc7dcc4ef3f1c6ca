"""Which source's groups hold at an address, be there a page or not."""

from collections.abc import Sequence

from sontra.crawl.policy.scope import Scope
from sontra.extract.addresses import normalise, parts_of
from sontra.ledger.sources import Source
from sontra.rights import Groups


def is_path(address: str) -> bool:
    return address.startswith("/")


class Claims:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._scopes = [Scope(source) for source in sources] if any(one.options.groups for one in sources) else []

    def groups_at(self, address: str) -> Groups:
        """Those of the source that a page at this address would belong to. A bare path may be on any source's site."""
        origins = {parts_of(one.source.start).origin for one in self._scopes} if is_path(address) else {""}
        holders = filter(None, (self._holder(origin + address, also_left_out=True) for origin in origins))
        holder = max(holders, key=lambda scope: scope.narrowness, default=None)
        return holder.options.groups if holder else ()

    def groups_around(self, source: Source) -> Groups:
        """For a new source that says nothing of groups: those of the place where it starts."""
        own, holder = Scope(source), self._holder(source.start, also_left_out=False)
        for other in self._scopes if source.folder else ():
            # Two folders may give one file different addresses.
            if other.source.folder and (address := other.address_for(source, source.start)):
                holder = self._holder(address, also_left_out=False) or holder
        if holder is None or (holder.folder == own.folder and holder.strays_to(source.start)):
            return ()
        return holder.options.groups

    def _holder(self, address: str, also_left_out: bool) -> Scope | None:
        if not (url := self._scopes and (address if address.startswith("file:///") else normalise(address))):
            return None
        covering = [scope for scope in self._scopes if scope.covers(url)]
        if also_left_out and not covering:
            # A source's patterns say what it fetches. What else lies in its folder is no less secret.
            covering = [scope for scope in self._scopes if scope.options.include and scope.reaches(url)]
        holding = (one for one in covering if not any(one.leaves_to(other, url) for other in covering))
        return max(holding, key=lambda scope: scope.narrowness, default=None)
