"""Sitemaps (XML, indexes and text) and RSS and Atom feeds, read as leniently as they are written."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sontra import limits
from sontra.extract.addresses import normalise
from sontra.extract.dates import date_or_none
from sontra.extract.results import Extracted, ListingEntry, Unreadable

_HOUR, _DAY = 3600, 86400
_INTERVALS = {
    "always": _HOUR,
    "hourly": _HOUR,
    "daily": _DAY,
    "weekly": 7 * _DAY,
    "monthly": 30 * _DAY,
    "yearly": 365 * _DAY,
    "never": 365 * _DAY,
}
_DECLARATION = re.compile(r"^\s*(?:<\?xml\s[^>]*>)?")
_CDATA_OR_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[[^<]*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_SITEMAP_ROOT = re.compile(r"<(?:urlset|sitemapindex)[\s>]")
_ADDRESS_LINE = re.compile(r"^[ \t]*(https?://\S+)[ \t\r]*$", re.MULTILINE | re.IGNORECASE)


class _SitemapEntry(NamedTuple):
    tag: str
    locations: list[str]
    translations: list[str]
    fields: dict[str, str]


def repaired_xml(text: str) -> bytes:
    """UTF-8 without the two faults that most hand-made XML has: space before the declaration, and a bare `&`."""
    text = _DECLARATION.sub("", text, count=1)
    return _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text).encode()


def read_sitemap(text: str, url: str) -> Extracted:
    hints: list[ListingEntry] = []
    sitemaps: list[str] = []
    translations: dict[str, None] = {}
    count = 0
    for entry in _entries(text):
        count += max(len(entry.locations), 1)
        _check_count(count)
        addresses = _resolved(entry.locations, url)
        if entry.tag == "sitemap":
            sitemaps += addresses
            continue
        fields = entry.fields
        modified, interval = date_or_none(fields.get("lastmod")), _INTERVALS.get(fields.get("changefreq", "").lower())
        hints += [ListingEntry(address, modified, _priority(fields), interval) for address in addresses]
        translations |= dict.fromkeys(_resolved(entry.translations, url))
    # The protocol's limit does not count translations, and most have an entry of their own, which says more.
    listed = {hint.url for hint in hints}
    hints += [ListingEntry(address) for address in translations if address not in listed]
    return Extracted("sitemap", hints=_distinct(hints), sitemaps=tuple(dict.fromkeys(sitemaps)))


def sitemap_start(text: str) -> int | None:
    """Where a sitemap begins after stray output, such as the warnings of the script that wrote it."""
    found = _SITEMAP_ROOT.search(text, 0, 65_536)
    return found.start() if found else None


def is_text_sitemap(text: str) -> bool:
    return bool(_ADDRESS_LINE.match(text[:8192].lstrip()))


def read_text_sitemap(text: str, url: str) -> Extracted:
    hints = []
    for count, line in enumerate(_ADDRESS_LINE.finditer(text)):
        _check_count(count + 1)
        if address := normalise(line[1], url):
            hints.append(ListingEntry(address))
    return Extracted("sitemap", hints=_distinct(hints))


def read_feed(text: str, url: str) -> Extracted:
    import feedparser

    # Given a stream, feedparser never takes its input for a file name or an address to fetch.
    feed = feedparser.parse(
        io.BytesIO(repaired_xml(text)),
        response_headers={"content-location": url, "content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    _check_count(len(feed.entries))
    hints = []
    for entry in map(dict, feed.entries):
        if entry.get("link") and (address := normalise(entry["link"], url)):
            hints.append(ListingEntry(address, date_or_none(entry.get("updated") or entry.get("published"))))
    return Extracted("feed", hints=_distinct(hints))


def _entries(text: str) -> Iterator[_SitemapEntry]:
    """Entries by their local names, as many sitemaps have a wrong namespace or none."""
    from lxml import etree

    source = io.BytesIO(repaired_xml(text))
    tags = ("{*}url", "{*}sitemap")
    for _, entry in etree.iterparse(source, tag=tags, recover=True, resolve_entities=False, remove_comments=True):
        fields = {_local_name(child.tag): (child.text or "").strip() for child in reversed(entry)}
        # An extension, as for images, has a `loc` too, in a namespace other than the entry's.
        named = entry.findall("{*}loc")
        own = [one for one in named if one.tag == entry.tag.removesuffix(_local_name(entry.tag)) + "loc"] or named[:1]
        locations = [one.text or "" for one in own or [entry]]
        translations = [link.get("href", "") for link in entry.iterfind("{*}link") if link.get("hreflang")]
        yield _SitemapEntry(_local_name(entry.tag), locations, translations, fields)
        entry.clear()


def _resolved(addresses: list[str], base: str) -> list[str]:
    return [url for address in addresses if address.strip() and (url := normalise(address.strip(), base))]


def _local_name(tag: object) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def _priority(fields: dict[str, str]) -> float | None:
    with suppress(ValueError):
        priority = float(fields.get("priority", "").replace(",", "."))
        return priority if 0 <= priority <= 1 else None
    return None


def _distinct(hints: Iterable[ListingEntry]) -> tuple[ListingEntry, ...]:
    return tuple({hint.url: hint for hint in hints}.values())


def _check_count(count: int) -> None:
    if count > limits.SITEMAP_ADDRESSES:
        raise Unreadable("too large", f"it lists more than the limit of {limits.SITEMAP_ADDRESSES:,} addresses")
