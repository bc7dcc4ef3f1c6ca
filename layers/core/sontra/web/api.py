"""The handlers of the JSON API."""

from chalice.app import Request, Response

from sontra.web.context import Context, is_cacheable
from sontra.web.parameters import deadline_of, search_request, truth, whole_number
from sontra.web.requests import parameter, query_of
from sontra.web.responses import json_reply


def search(context: Context, request: Request) -> Response:
    # The box searches at every pause in typing; counting those would fill the report with half words.
    count = truth("count", parameter(request, "count", "true"))
    results = context.search(
        search_request(query_of(request)), parameter(request, "profile"), deadline_of(request), count=count
    )
    return json_reply(results, context.cache_control(is_cacheable(results)))


def suggest(context: Context, request: Request) -> Response:
    text, limit = parameter(request, "q"), whole_number("limit", parameter(request, "limit", "8"))
    found = context.suggest(text, limit, parameter(request, "profile"), deadline_of(request))
    body = [text, found] if parameter(request, "format") == "opensearch" else {"query": text, "suggestions": found}
    return json_reply(body, context.cache_control(bool(found)))


def fields(context: Context, request: Request) -> Response:
    found = context.router.fields(parameter(request, "profile"), deadline_of(request), rights=context.caller.rights)
    return json_reply(found, context.cache_control(bool(found.fields)))


def health(context: Context, request: Request) -> Response:
    context.check_others()
    return json_reply(context.router.health())


def regions(context: Context, request: Request) -> Response:
    return json_reply(context.router.overview(), context.cache_control())
