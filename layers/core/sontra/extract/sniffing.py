"""Which format a body has. Its own bytes outrank the server's header, which outranks its name."""

import re

from sontra import limits
from sontra.extract.addresses import extension_of
from sontra.text.media_types import MEDIA_TYPES, media_type_for

IMAGES = frozenset(("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "bmp", "tif", "tiff", "heic"))
_SCANS = frozenset(("tif", "tiff", "jpg", "jpeg", "png"))
VIDEOS = frozenset(("mp4", "m4v", "webm", "ogv", "mov", "avi", "mkv", "mpg", "mpeg", "wmv", "flv"))
_NOT_DOCUMENTS = re.compile(
    "ico|psd|eps|mp3|m4a|wav|ogg|flac|aac|wma|css|js|mjs|map|json|wasm|woff2?|ttf|otf|eot|zip|tar|tgz|gz|bz2|xz|zst|7z"
    "|rar|jar|war|whl|deb|rpm|apk|dmg|iso|img|exe|msi|dll|so|bin|class|pyc|swf|ppt|inv|sqlite|db"
)
_SIGNATURES = (
    (re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-"), "pdf"),
    (re.compile(rb"PK\x03\x04"), "zip"),
    (re.compile(rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "compound"),
    (re.compile(rb"\s*\{\\rtf"), "rtf"),
    (re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftypavif|wOF[F2]", re.DOTALL), "asset"),
)
_WEB_ARCHIVE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?=[\w-]++:)(?=(?:[^\r\n]++\r?\n)*?mime-version:)"
    rb"(?:[\w-]++:.*\n(?:[ \t].*\n)*+)*?content-type:\s*(?:multipart/related|text/html)",
    re.IGNORECASE,
)
_ROOT = re.compile(r"(?is)(?:\s++|<\?[^>]*+>|<!--.*?-->|<!doctype\s++(?!html)[^>]*+>)*+<(!doctype|[\w:.-]+)")
_ROOTS = {
    **dict.fromkeys(("!doctype", "html", "head", "body"), "html"),
    **dict.fromkeys(("urlset", "sitemapindex"), "sitemap"),
    **dict.fromkeys(("rss", "feed"), "feed"),
    "svg": "asset",
}
_HTML_TAG = re.compile("title|meta|link|script|style|div|p|h[1-6]|table|a|br|b|ul|font|center|main|section|frameset")
_BY_TYPE = {"text/html": "html", "application/xhtml+xml": "html", "text/markdown": "md", "text/x-markdown": "md"}
_BY_NAME = {"html": "html", "htm": "html", "xhtml": "html", "md": "md", "markdown": "md", "xml": "xml", "css": "css"}
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/unknown", "application/download")
_BINARY = re.compile("[\0-\x08\x0e-\x1a]")


def worth_fetching(url: str) -> bool:
    """False where the name alone shows that there is no text to read."""
    extension = extension_of(url)
    if extension == "gz":
        extension = inner_extension(url)
        if extension != "gz" and not url.startswith("file:"):
            # On the web most are logs, dumps and packages.
            return extension in MEDIA_TYPES.keys() - {"css"} or "sitemap" in url.lower()
    return not (extension in IMAGES or extension in VIDEOS or _NOT_DOCUMENTS.fullmatch(extension))


def may_be_scan(url: str) -> bool:
    """Of images. Only its shape can tell it from a photograph."""
    return extension_of(url) in _SCANS


def inner_extension(url: str) -> str:
    """The extension of the file itself, which for `a.txt.gz` is `txt`."""
    path = url.partition("?")[0]
    return extension_of(path[:-3] if path.lower().endswith(".gz") else path)


def unpacked_type(content_type: str, url: str) -> str:
    """The type of a gzipped body once it is unpacked."""
    is_of_archive = media_type_of(content_type) in (*_UNTYPED, "application/gzip", "application/x-gzip")
    return media_type_for(inner_extension(url)) if is_of_archive else content_type


def size_limit(content_type: str, url: str) -> int:
    """The most bytes worth reading, after decompression; none where the header shows a recording or a picture."""
    media_type = media_type_of(content_type)
    if media_type.startswith(("image/", "video/", "audio/", "font/")) and extension_of(url) not in MEDIA_TYPES:
        return 0
    if _BY_TYPE.get(media_type) == "html" and extension_of(url) not in MEDIA_TYPES.keys() - {"html"}:
        return limits.HTML_BYTES
    return limits.DOCUMENT_BYTES


def media_type_of(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def binary_format(body: bytes, content_type: str) -> str:
    """The format, or the container (`zip`, `compound`), that the first bytes prove; else empty."""
    opening = body[:1024]
    # Viewers let a PDF begin with a script's stray output.
    if b"%PDF-" in opening and media_type_of(content_type) == MEDIA_TYPES["pdf"]:
        return "pdf"
    if _WEB_ARCHIVE.match(body[:4096]):
        return "mht"
    return next((name for signature, name in _SIGNATURES if signature.match(opening)), "")


def text_format(text: str, content_type: str, url: str) -> str:
    """The format of a decoded body, or empty where it is no text that can be read."""
    opening = text[:8192]
    media_type, named = media_type_of(content_type), _BY_NAME.get(inner_extension(url), "")
    match = _ROOT.match(opening)
    root = match[1].lower().rpartition(":")[2] if match else ""
    if root in _ROOTS and not (root == "svg" and (named == "md" or media_type in _BY_TYPE)):
        return _ROOTS[root]
    if root == "rdf" and "purl.org/rss/" in opening.lower():
        return "feed"
    if len(_BINARY.findall(opening)) > max(len(opening) / 50, 4):
        return "asset" if media_type.startswith(("image/", "font/")) else ""
    return _BY_TYPE.get(media_type) or _by_weaker_signs(media_type, named, root)


def _by_weaker_signs(media_type: str, named: str, root: str) -> str:
    if media_type == "text/css":
        return "css"
    if media_type.endswith(("/xml", "+xml")):
        return "xml"
    if named == "md" or (named and media_type in _UNTYPED):
        return named
    if root and not media_type.startswith("text/"):
        return "html" if _HTML_TAG.fullmatch(root) else "xml"
    is_text = media_type in _UNTYPED or media_type.startswith("text/")
    return "txt" if is_text and not media_type.endswith("script") else ""
