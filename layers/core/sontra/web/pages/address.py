"""The search page's address, which holds its whole state."""

from collections.abc import Iterable
from urllib.parse import urlencode

from chalice.app import Request

from sontra.schema.fields import ATTRIBUTES
from sontra.schema.values import tidy
from sontra.web.requests import parameter, query_of

FACETS = tuple(dict.fromkeys(("type", "topic", "filetype", *ATTRIBUTES)))
"""In the order of the page."""
DATES = ("after", "before")
NARROWING = (*FACETS, *DATES)
KEPT = ("profile", "hl")
"""What even a new start keeps."""
STATE = ("q", "typing", "match", "meaning", "browse", *NARROWING, "sort", "previews", *KEPT, "page")
CHOSEN, LEAST, MOST = FIELD_PREFIXES = ("f.", "min.", "max.")
"""Before a field's name: one of its chosen values, and the ends of a range that was typed."""
_OF_ONE_QUERY = ("q", "typing", "match", "browse", "page")


class PageAddress(dict[str, str]):
    """Its links are relative, so they hold under any prefix and from any region.

    A parameter that is repeated has its values on separate lines.
    """

    def link(self, **changes: object) -> str:
        """This page with some parameters changed; an empty one is dropped. Any change starts from page one."""
        return "./?" + urlencode(self.changed(**{"page": "", **changes}).pairs())

    def changed(self, **changes: object) -> "PageAddress":
        return PageAddress({name: str(value) for name, value in {**self, **changes}.items() if value})

    def pairs(self) -> list[tuple[str, str]]:
        return [(name, value) for name in self for value in self.each(name)]

    def each(self, name: str) -> list[str]:
        if name not in self:
            return []
        return self[name].split("\n") if _is_repeatable(name) else [self[name]]

    def same_page(self, **changes: object) -> str:
        return self.link(page=self.get("page"), **changes)

    def only(self, names: Iterable[str]) -> "PageAddress":
        return PageAddress({name: self[name] for name in names if name in self})

    def without(self, names: Iterable[str]) -> "PageAddress":
        dropped = set(names)
        return self.only(name for name in self if name not in dropped)

    def home(self) -> str:
        return self.only(KEPT).link()

    def filters(self) -> list[str]:
        """The names of those that are on."""
        return [name for name in self if name in NARROWING or _is_repeatable(name)]

    def names_fields(self) -> bool:
        return "sort" in self or any(map(_is_repeatable, self))

    def without_fields(self) -> "PageAddress":
        return self.without(["sort", *filter(_is_repeatable, self)])

    def unfiltered(self) -> "PageAddress":
        return self.without(self.filters())

    def refined(self) -> "PageAddress":
        """What a changed query keeps."""
        return self.without(_OF_ONE_QUERY)


def address_of(request: Request) -> PageAddress:
    """A site's own form may repeat a filter, as the API allows."""
    query = query_of(request)
    given = {name: parameter(request, name) for name in STATE}
    given |= {name: ",".join(filter(None, query.get(name, ()))) for name in FACETS}
    for name in filter(_is_repeatable, query):
        given[name] = "\n".join(dict.fromkeys(filter(None, map(tidy, query[name]))))
    address = PageAddress().changed(**given)
    # Taking off the last filter of a list then leaves the list, and not the front page.
    browses = not address.get("q", "").strip() and ("browse" in address or address.filters())
    return address.changed(browse="1" if browses else "")


def _is_repeatable(name: str) -> bool:
    return name == "filter" or name.startswith(FIELD_PREFIXES)
