"""Reading a record for someone who searches, who must not see what was taken down or is restricted."""

from sontra.cluster.copies import find_record
from sontra.index.takedowns import names_of
from sontra.node import Node
from sontra.records import Record
from sontra.rights import PUBLIC, Rights
from sontra.settings import Settings


def find_visible_record(node: Node, key: str, settings: Settings, rights: Rights = PUBLIC) -> Record | None:
    """None for a forgotten page, even while its deletion waits for the shard's home, and for one beyond `rights`."""
    hidden = set(settings.hidden)
    record = None if key in hidden else find_record(node, key)
    if record is None or not rights.may_see(record.audience.current(settings.regrouped)):
        return None
    return None if any(hidden & names_of(page) for page in record.documents[:1]) else record
