"""A fetched body to its documents, links and directives, whatever its format."""

import gzip
import io
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from sontra import limits
from sontra.extract import listings
from sontra.extract.dates import last_modified
from sontra.extract.decoding import decode
from sontra.extract.directives import canonical_in, robots_rules, snippet_limit, unavailable_after
from sontra.extract.dispatch import as_unreadable, check_size, read_body
from sontra.extract.fields.address import address_fields
from sontra.extract.hazards import is_hazardous
from sontra.extract.html.links import resolve_all
from sontra.extract.isolation import extract_isolated
from sontra.extract.results import Extracted, Fetched, Options, Unreadable
from sontra.extract.sniffing import binary_format, text_format, unpacked_type

_DEFAULTS = Options()
_GZIP = b"\x1f\x8b\x08"


def extract(
    body: bytes, url: str, headers: Mapping[str, str] | None = None, options: Options = _DEFAULTS, agent: str = "sontra"
) -> Extracted:
    """Read a body from a normalised address, or raise `Unreadable`. `agent` is the name that directives may address."""
    return extract_fetched(Fetched(body, url, dict(headers or {}), options, agent))


def extract_fetched(fetched: Fetched, isolate: Callable[[Fetched], Extracted] = extract_isolated) -> Extracted:
    """`isolate` reads binary files, and pages that are very large or tangled."""
    headers = {name.lower(): value for name, value in fetched.headers.items()}
    if fetched.rendered:
        # When the shell last changed says nothing of its content.
        headers.pop("last-modified", None)
        fetched, headers["content-type"] = replace(fetched, body=fetched.rendered), "text/html; charset=utf-8"
    if fetched.body.startswith(_GZIP):
        headers["content-type"] = unpacked_type(headers.get("content-type", ""), fetched.url)
    with as_unreadable():
        fetched = replace(fetched, body=unpacked(fetched.body), headers=headers, agent=fetched.agent.lower())
        found = binary_format(fetched.body, fetched.content_type)
        is_risky = found != "asset" and (found or is_hazardous(fetched.body))
        extracted = _with_address_fields(isolate(fetched) if is_risky else read_body(fetched), fetched)
        return _with_headers(extracted, fetched.url, headers, fetched.agent)


def read_listing(body: bytes, url: str) -> Extracted:
    """Read what is meant to be a sitemap or feed, whatever its header and name say."""
    with as_unreadable():
        body = unpacked(body)
        check_size(body, "sitemap")
        text = decode(body)
        if listings.is_text_sitemap(text):
            return listings.read_text_sitemap(text, url)
        if text_format(text, "", url) in ("sitemap", "feed"):
            return extract(body, url)
        if (start := listings.sitemap_start(text)) is None:
            raise Unreadable("unsupported", "it is neither a sitemap nor a feed")
        return extract(text[start:].encode(), url)


def unpacked(body: bytes) -> bytes:
    if body.startswith(_GZIP):
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.DOCUMENT_BYTES + 1)
    check_size(body)
    return body


def _with_address_fields(extracted: Extracted, fetched: Fetched) -> Extracted:
    if not (extracted.documents and (fields := address_fields(fetched.url, fetched.options.fields))):
        return extracted
    page, *media = extracted.documents
    return replace(extracted, documents=(replace(page, fields=page.fields | fields), *media))


def _with_headers(extracted: Extracted, url: str, headers: Mapping[str, str], agent: str) -> Extracted:
    directives = headers.get("x-robots-tag", "").split("\n")
    rules = robots_rules(directives, agent)
    expires = _least(extracted.unavailable_after, unavailable_after(directives, agent))
    limit = snippet_limit(directives, agent)
    documents = extracted.documents[:1] if "noimageindex" in rules else extracted.documents
    if documents and documents[0].date is None and "last-modified" in headers:
        date = last_modified(headers)
        documents = tuple(replace(document, date=date) for document in documents)
    if expires or limit is not None:
        documents = tuple(
            replace(one, expires=expires, snippet_limit=_least(one.snippet_limit, limit)) for one in documents
        )
    if extracted.nofollow or "nofollow" in rules:
        extracted = replace(extracted, nofollow=True, links=(), found=(), feeds=(), sitemaps=(), links_dropped=0)
    return replace(
        extracted,
        documents=documents,
        noindex=extracted.noindex or "noindex" in rules,
        noarchive=extracted.noarchive or "noarchive" in rules,
        unavailable_after=expires,
        canonical=extracted.canonical or "".join(resolve_all([canonical_in(headers.get("link", ""))], url, url)),
    )


def _least(*numbers: int | None) -> int | None:
    return min((number for number in numbers if number is not None), default=None)
