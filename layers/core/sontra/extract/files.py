"""Files other than HTML pages, as documents."""

import re
import unicodedata
from collections.abc import Sequence
from importlib import import_module
from itertools import islice
from types import ModuleType

from msgspec.structs import replace

from sontra import limits
from sontra.extract.addresses import file_name
from sontra.extract.file_names import given_name, stem_of, with_name
from sontra.extract.formats import markdown, plain
from sontra.extract.formats.content import Block, Content
from sontra.extract.html.links import resolve_all
from sontra.extract.html.page import read_page
from sontra.extract.html.parsing import parse
from sontra.extract.labels import DESCRIPTION_CHARACTERS, language_of, name_of, one_line
from sontra.extract.legacy_fonts import converted, encoding_of
from sontra.extract.results import Extracted, Fetched, Unreadable
from sontra.extract.scans.images import image_format
from sontra.extract.sniffing import inner_extension
from sontra.extract.titles import OPENING_BLOCKS, title_of
from sontra.records import Document, Heading, Link, Need
from sontra.text.chunks import as_seen
from sontra.text.media_types import MEDIA_TYPES

_MODULES = {"zip": "package", **dict.fromkeys(("odt", "ods", "odp"), "opendocument")}
_UNSEEN = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\ufffe\uffff]")


def read_file(found: str, fetched: Fetched) -> Extracted:
    found = found if found in MEDIA_TYPES else _module_for(found).format_of(fetched.body)
    extension = _extension(fetched)
    if found == "mht" and extension == "eml":
        raise Unreadable("unsupported", "its format (mail) is not supported")
    # Many systems export a web archive and name it for the program that is to open it.
    filetype = extension if found == "mht" and extension in ("doc", "xls") else found
    read = _module_for(found).read
    content = read(fetched.body, fetched.recognised) if found == "pdf" else read(fetched.body)
    extracted = _extracted(content, filetype, fetched)
    return replace(extracted, content_type=with_name(MEDIA_TYPES[found], given_name(fetched.headers)))


def read_scanned_image(sheets: int, fetched: Fetched) -> Extracted:
    from sontra.extract.scans.layout import image_content

    found = image_format(fetched.body)
    extracted = _extracted(image_content(sheets, fetched.recognised), found, fetched)
    return replace(extracted, content_type=with_name(f"image/{found}", given_name(fetched.headers)))


def _module_for(found: str) -> ModuleType:
    """Imported on demand, as each brings a library of its own."""
    return import_module(f"sontra.extract.formats.{_MODULES.get(found, found)}")


def _extension(fetched: Fetched) -> str:
    return inner_extension(given_name(fetched.headers)) or inner_extension(fetched.url)


def read_text_file(found: str, text: str, fetched: Fetched) -> Extracted:
    if found == "xml":
        return _extracted(plain.read_xml(text), "xml", fetched)
    extension = _extension(fetched)
    if extension in ("csv", "tsv"):
        return _extracted(plain.read_rows(text), extension, fetched)
    return _extracted(plain.read_text(text), extension if extension in ("rst", "tex") else "txt", fetched)


def read_markdown(text: str, fetched: Fetched) -> Extracted:
    extracted = read_page(parse(markdown.to_html(text)), fetched, is_rendered=True)
    page, *media = extracted.documents
    page = replace(page, type="file", filetype="md", title_is_name=page.title == name_of(fetched.url))
    return replace(extracted, documents=(page, *media))


def _extracted(content: Content, filetype: str, fetched: Fetched) -> Extracted:
    url, content = fetched.url, _as_displayed(content)
    text, headings = _text_of(content.blocks)
    given = stem_of(given_name(fetched.headers))
    opening = content.blocks if content.opening is None else content.opening
    title = title_of(content.title, _first_lines(opening), (stem_of(file_name(url)), given))
    given = one_line(given.replace("_", " "))
    document = Document(
        id=url,
        url=url,
        title=title or given or name_of(url),
        title_is_name=not title,
        text=text or given or name_of(url),
        type="file",
        filetype=filetype,
        headings=headings,
        description=one_line(content.description, DESCRIPTION_CHARACTERS),
        keywords=one_line(", ".join(filter(None, (given, content.keywords))), DESCRIPTION_CHARACTERS),
        language=language_of(content.language, text),
        date=content.date,
        downloadable=not content.has_hidden,
    )
    links = tuple(map(Link, resolve_all(content.links, url, url)))
    needs: Need = "ocr" if content.needs_ocr else ""
    return Extracted(documents=(document,), links=links, textless=not text, scans=tuple(content.scans), needs=needs)


def _as_displayed(content: Content) -> Content:
    """In Unicode, and without the characters that draw nothing."""
    encoding = encoding_of(block.text for block in content.blocks)

    def displayed(text: str) -> str:
        return unicodedata.normalize("NFC", _UNSEEN.sub("", as_seen(converted(text, encoding) if encoding else text)))

    def all_displayed(blocks: Sequence[Block]) -> list[Block]:
        return [replace(block, text=displayed(block.text)) for block in blocks]

    # The properties keep the first line's codes, but not its font.
    title = converted(content.title, own) if (own := encoding_of([content.title])) else content.title
    return replace(
        content,
        blocks=all_displayed(content.blocks),
        opening=content.opening and all_displayed(content.opening),
        title=displayed(title),
    )


def _first_lines(blocks: Sequence[Block]) -> list[Block]:
    return list(islice((block for block in blocks if block.text.strip()), OPENING_BLOCKS))


def _text_of(blocks: Sequence[Block]) -> tuple[str, tuple[Heading, ...]]:
    lines, headings, offset = [], [], 0
    for block in blocks:
        if line := "\t".join(" ".join(cell.split()) for cell in block.text.split("\t")).rstrip():
            if block.level or block.anchor:
                headings.append(Heading(one_line(line) if block.level else "", block.anchor, offset, block.level or 6))
            lines.append(line)
            offset += len(line) + 1
        if offset > limits.DOCUMENT_BYTES:
            raise Unreadable("too large", f"its text is longer than the limit of {limits.DOCUMENT_BYTES:,} characters")
    return "\n".join(lines), tuple(headings)
