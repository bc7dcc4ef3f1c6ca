"""What bans do to records on their way to the index, whether a crawl, an import or a restore brings them."""

from collections.abc import Sequence

from msgspec.structs import replace

from sontra.index.takedowns import names_of
from sontra.ledger.bans import Ban
from sontra.records import Link, Record, key_hash, last_groups_of


def without_banned(records: Sequence[Record], bans: Sequence[Ban]) -> Sequence[Record]:
    """Each record keeps its key and version, so the ledger and the index still agree."""
    if not bans:
        return records
    names, contents = {ban.url for ban in bans}, {ban.content: ban.url for ban in bans if ban.content}
    canonicals = {ban.url for ban in bans if not ban.named_by_many}
    return [_allowed(record, names, contents, canonicals) for record in records]


def content_of(record: Record) -> int:
    """The same for crawled pages that are exact duplicates. 0 for an import, and for a page without text."""
    if not (record.source and record.documents and record.documents[0].text.strip()):
        return 0
    page = record.documents[0]
    # A file's title is often just its name.
    return key_hash(f"{page.title if page.type == 'web' else ''}\n{page.text}")


def _allowed(record: Record, names: set[str], contents: dict[int, str], canonicals: set[str]) -> Record:
    """What is taken out leaves a pointer to the banned address, by which it is found when the ban is lifted."""
    last = last_groups_of(record)
    deletion = Record(record.key, record.version, source=record.source, pool=record.pool, purge=True, last_groups=last)
    if record.key in names or any(names & names_of(page) for page in record.documents[:1]):
        return deletion
    if record.documents and record.moved_to in canonicals:
        return replace(deletion, moved_to=record.moved_to)
    if contents and (original := contents.get(content_of(record))):
        return replace(deletion, moved_to=original)
    if banned := [document.id for document in record.documents if document.id in names]:
        documents = tuple(document for document in record.documents if document.id not in names)
        return replace(record, documents=documents, links=(*record.links, *map(Link, banned)))
    return record
