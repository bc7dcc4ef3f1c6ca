"""Turning search by meaning on and off. Upkeep then embeds the documents."""

import re
from contextlib import suppress

from msgspec.structs import replace

from sontra.cluster.repair.models import find_embedding_model
from sontra.errors import BadInput, Unavailable
from sontra.ledger.membership import read_membership
from sontra.ledger.settings import read_settings
from sontra.maintenance.embedding_calls import TRIAL
from sontra.maintenance.settings import update_settings
from sontra.meaning.bundle import PREFIX
from sontra.meaning.embedding import embed, require_function
from sontra.meaning.preparing import Prepared, prepare
from sontra.node import Node
from sontra.settings import Meaning, Settings

_MODEL_OBJECT = re.compile(PREFIX + "[0-9a-f]+")


def choose_model(
    node: Node, model: str = "", endpoint: str = "", key: str = "", send_restricted: bool | None = None
) -> Prepared:
    """What is not given stays as the engine has or last had it, so that asking again goes on with the same model."""
    require_function(node)
    settings = read_settings(node)
    now = settings.meaning or settings.former_meaning
    if now and now.endpoint and not endpoint and model in ("", now.name):
        model, endpoint = now.name, now.endpoint
    if now and now.endpoint and endpoint and _is_same_endpoint(endpoint, now.endpoint):
        model, key = model or now.name, key or now.key
        send_restricted = now.sends_restricted if send_restricted is None else send_restricted
    if send_restricted and not endpoint:
        raise BadInput("sending restricted documents concerns only an endpoint. A model of the engine's own embeds all")
    if now and not (model or endpoint or settings.meaning):
        if "/" not in now.name:
            raise BadInput(f"the documents have vectors of {now.name}. Give its folder, or another model, with --model")
        model = now.name
    if now and not (model or endpoint):
        if found := find_embedding_model(node, now.stored, [node.region, *read_membership(node).live]):
            return Prepared(now, found[1])
        raise BadInput(f"the stored copy of {now.name} is lost or damaged. Name the model again, with --model")
    return prepare(model, endpoint, key, bool(send_restricted))


def _is_same_endpoint(given: str, known: str) -> bool:
    from sontra.meaning.endpoint import embeddings_url

    return embeddings_url(given) == known


def turn_on(node: Node, prepared: Prepared) -> None:
    """The engine's own function tries the model first, so one that it cannot run changes nothing."""
    store_model(node, *prepared)
    try:
        embed(node, prepared.meaning, [TRIAL], "query")
        update_settings(node, lambda settings: replace(settings, meaning=prepared.meaning, former_meaning=None))
    finally:
        delete_unused_models(node)


def turn_off(node: Node) -> None:
    """Documents keep their vectors until they change, so the same model can come back at little cost."""
    update_settings(node, _without_meaning)
    delete_unused_models(node)


def _without_meaning(settings: Settings) -> Settings:
    if not settings.meaning:
        return settings
    return replace(settings, meaning=None, former_meaning=replace(settings.meaning, key="", noise=b""))


def store_model(node: Node, meaning: Meaning, data: bytes) -> None:
    if not meaning.stored:
        return
    node.bucket.put(meaning.stored, data)
    for region in set(read_membership(node).live) - {node.region}:
        # A region that is missed copies it from another.
        with suppress(Unavailable):
            node.bucket_of(region).put(meaning.stored, data)


def delete_unused_models(node: Node) -> None:
    used = meaning.stored if (meaning := read_settings(node).meaning) else ""
    for region in read_membership(node).live:
        with suppress(Unavailable):
            names = (found.name for found in node.bucket_of(region).listing(PREFIX))
            node.bucket_of(region).delete([name for name in names if _MODEL_OBJECT.fullmatch(name) and name != used])
