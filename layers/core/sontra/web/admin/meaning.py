"""Administration routes for search by meaning."""

from chalice.app import Request, Response
from msgspec import Struct

from sontra.errors import BadInput
from sontra.ledger.settings import read_settings
from sontra.operations.config.meaning import choose_model, turn_off, turn_on
from sontra.operations.monitoring.meaning import meaning_status
from sontra.web.admin.inputs import json_body
from sontra.web.context import Context
from sontra.web.responses import json_reply


class ChosenModel(Struct, forbid_unknown_fields=True):
    model: str = ""
    endpoint: str = ""
    key: str = ""
    send_restricted: bool | None = None


def status(context: Context, request: Request) -> Response:
    return json_reply(meaning_status(context.node))


def on(context: Context, request: Request) -> Response:
    """A request has no time to download a model, and no business with the server's folders."""
    given, now = json_body(request, ChosenModel), read_settings(context.node).meaning
    if not given.endpoint and not (now and given.model in ("", now.name)):
        raise BadInput("give an `endpoint`. A model from the hub or a folder is installed by `sontra meaning on`")
    model = given.model if given.endpoint else ""
    turn_on(context.node, choose_model(context.node, model, given.endpoint, given.key, given.send_restricted))
    return status(context, request)


def off(context: Context, request: Request) -> Response:
    turn_off(context.node)
    return status(context, request)
