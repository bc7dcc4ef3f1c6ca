"""Handing a body to the reader of its format."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace
from w3lib.encoding import http_content_type_encoding

from sontra import limits
from sontra.extract import listings
from sontra.extract.addresses import extension_of, file_name
from sontra.extract.decoding import encoding_and_text
from sontra.extract.file_names import given_name, with_name
from sontra.extract.files import read_file, read_markdown, read_scanned_image, read_text_file
from sontra.extract.html.assets import assets_in_style
from sontra.extract.html.links import resolve_all
from sontra.extract.html.page import read_page
from sontra.extract.html.parsing import parse
from sontra.extract.legacy_fonts import encoding_of, with_converted_text
from sontra.extract.results import Extracted, Fetched, Unreadable
from sontra.extract.scans.images import image_format, sheets_in
from sontra.extract.sniffing import binary_format, media_type_of, text_format
from sontra.records import Link
from sontra.text.media_types import MEDIA_TYPES

_SAMPLE = 3000
_SIZE_LIMITS = {**dict.fromkeys(("html", "md", "feed"), limits.HTML_BYTES), "sitemap": limits.SITEMAP_BYTES}


@contextmanager
def as_unreadable() -> Iterator[None]:
    """Parsers fail on broken files in every way there is, and one bad page must never stop a crawl."""
    try:
        yield
    except Unreadable:
        raise
    except MemoryError as error:
        raise Unreadable("too large", "reading it needs more memory than the limit allows") from error
    except Exception as error:
        detail = (str(error) or type(error).__name__)[:200].encode(errors="replace").decode()
        raise Unreadable("broken", f"the file is broken ({detail})") from error


def check_size(body: bytes, found: str = "") -> None:
    limit = _SIZE_LIMITS.get(found, limits.DOCUMENT_BYTES)
    if len(body) > limit:
        raise Unreadable("too large", f"it is larger than the limit of {limit:,} bytes")


def read_body(fetched: Fetched) -> Extracted:
    return _within_link_limit(_read(fetched))


def _within_link_limit(extracted: Extracted) -> Extracted:
    most = limits.SITEMAP_ADDRESSES
    lists = {name: getattr(extracted, name) for name in ("found", "feeds", "sitemaps", "assets")}
    if max(len(extracted.links), *map(len, lists.values())) <= most:
        return extracted
    # A second text for one address gives way to the first for another.
    firsts: dict[str, Link] = {}
    for link in extracted.links:
        firsts.setdefault(link.url, link)
    addresses = [tuple(firsts), *lists.values()]
    dropped = {one for some in addresses for one in some[most:]}.difference(*(some[:most] for some in addresses))
    kept = {name: some[:most] for name, some in lists.items()}
    return replace(extracted, links=tuple(firsts.values())[:most], links_dropped=len(dropped), **kept)


def _read(fetched: Fetched) -> Extracted:
    content_type = fetched.content_type
    if (fetched.options.ocr or fetched.recognised) and (sheets := sheets_in(fetched.body)):
        return read_scanned_image(sheets, fetched)
    found = binary_format(fetched.body, content_type)
    if found:
        return _asset(fetched) if found == "asset" else read_file(found, fetched)
    encoding, text = encoding_and_text(fetched.body, content_type)
    found = text_format(text, content_type, fetched.url)
    check_size(fetched.body, found)
    if found == "asset":
        return _asset(fetched)
    extracted = _read_text(found, text, encoding, fetched)
    media_type = MEDIA_TYPES.get(found, "application/xml")
    if http_content_type_encoding(content_type):
        media_type += "; " + next(one.strip() for one in content_type.split(";") if "charset" in one.lower())
    name = given_name(fetched.headers) if found in ("txt", "xml") else ""
    return replace(extracted, content_type=with_name(media_type, name))


def _read_text(found: str, text: str, encoding: str, fetched: Fetched) -> Extracted:
    url = fetched.url
    match found:
        case "html":
            return _read_html(text, encoding, fetched)
        case "md":
            return read_markdown(text, fetched)
        case "sitemap":
            return listings.read_sitemap(text, url)
        case "feed":
            return listings.read_feed(text, url)
        case "css":
            return replace(_asset(fetched), assets=resolve_all(assets_in_style(text), url, url))
        case "txt" if "sitemap" in file_name(url).lower() and listings.is_text_sitemap(text):
            return listings.read_text_sitemap(text, url)
        case "txt" | "xml":
            return read_text_file(found, text, fetched)
    if (media_type := media_type_of(fetched.content_type)) in MEDIA_TYPES.values():
        raise Unreadable("broken", f"the file is broken: it is sent as {media_type}, but is not that")
    raise _unsupported(fetched)


def _read_html(markup: str, encoding: str, fetched: Fetched) -> Extracted:
    """A page that turns out to be typed for a legacy Vietnamese font is read a second time, in Unicode."""
    extracted = read_page(parse(markup), fetched, encoding)
    if font_encoding := encoding_of(extracted.documents[0].text[:_SAMPLE].split("\n")):
        return read_page(with_converted_text(parse(markup), font_encoding), fetched, encoding)
    return extracted


def _asset(fetched: Fetched) -> Extracted:
    if not fetched.options.assets:
        raise _unsupported(fetched)
    return Extracted("asset", content_type=fetched.content_type)


def _unsupported(fetched: Fetched) -> Unreadable:
    if fetched.options.ocr and image_format(fetched.body):
        return Unreadable("unsupported", "pictures that lack the shape and size of a scanned sheet are not supported")
    name = media_type_of(fetched.content_type) or extension_of(fetched.url) or "unknown"
    return Unreadable("unsupported", f"its format ({name}) is not supported")
