"""The names by which a document can be taken down."""

from sontra.records import Document


def names_of(document: Document) -> set[str]:
    """What a ban on it may name. An import may have a document for each section of a page."""
    url = document.url or ""
    return {document.id, url, url.partition("#")[0], document.page or ""} - {""}
