"""Keeping the embedding model that the settings name in every bucket."""

from collections.abc import Iterable
from contextlib import suppress

from sontra.cluster.root import Root
from sontra.errors import Damaged, Unavailable
from sontra.meaning.bundle import check_bundle
from sontra.node import Node
from sontra.ports import ObjectStore


def read_embedding_model(store: ObjectStore, name: str) -> bytes:
    check_bundle(name, data := store.get(name).data)
    return data


def find_embedding_model(node: Node, name: str, regions: Iterable[str]) -> tuple[str, bytes] | None:
    """The first region that has a sound copy, and that copy."""
    for region in dict.fromkeys(regions):
        with suppress(Damaged, Unavailable):
            return region, read_embedding_model(node.bucket_of(region), name)
    return None


def restore_embedding_model(node: Node, region: str, root: Root, *, check: bool = False) -> bool:
    """Copy it into a bucket that lacks it or, with `check`, has it damaged. Says whether it is then there."""
    name, store = root.settings.meaning.stored if root.settings.meaning else "", node.bucket_of(region)
    if not name or (not check and any(True for _ in store.listing(name))):
        return True
    found = find_embedding_model(node, name, [region, *root.membership.live])
    if found and found[0] != region:
        store.put(name, found[1])
    return found is not None
