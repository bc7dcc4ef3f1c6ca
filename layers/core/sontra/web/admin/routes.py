"""Every route of the admin function. The console's files hold no data; all that does needs the token."""

from pathlib import Path
from typing import Any

from chalice.app import Request, Response

from sontra.operations.changes import Added, Deleted, MeaningStatus, Waited
from sontra.operations.config.fields import FieldReport
from sontra.operations.config.matches import Matches, Rules
from sontra.operations.monitoring.status import Status
from sontra.operations.pages.explaining import Explanation
from sontra.operations.pages.forgetting import Forgotten
from sontra.operations.sources.editing import EditableSource, Overlap
from sontra.routing.measurements import Sample
from sontra.routing.reports import RegionCost
from sontra.settings import Appearance, Profile, Topic
from sontra.web.admin import content, crawling, fields, keys, meaning, metrics, monitoring, pushing, settings, takedowns
from sontra.web.admin.entrance import TO_CONSOLE
from sontra.web.admin.operation import Operation, Parameter
from sontra.web.app import Route
from sontra.web.assets import file_reply, folder_routes
from sontra.web.context import Context
from sontra.web.pages.rendering import policy
from sontra.web.query_counts import DAYS_KEPT, QueryReport

_HERE = Path(__file__).parent
_SOURCE = {"source": Parameter("A source's id, name or address.", required=True)}
_URL = {"url": Parameter("An address, or an imported document's id.", required=True)}
_VERSION = {"version": Parameter("As it was read. The reply is 412 if there has been a change since.")}
_NAME = {"name": Parameter("Its name.", required=True), **_VERSION}
_FORMER = {"name": Parameter("The one to replace or rename; by default any with the body's name."), **_VERSION}
_NAMED_FIELDS = {"fields": Parameter("The members to keep as fields from now on, joined by commas.")}
_DOCUMENTS = list[dict[str, Any]] | dict[str, Any]
_FIELDS = {"fields": list[FieldReport]}
_SETTINGS = {
    "synonyms": list[list[str]],
    "topics": list[Topic],
    "profiles": list[Profile],
    "count_queries": bool,
    "private": bool,
    "page": Appearance,
    "version": str,
}


def _console(context: Context, request: Request) -> Response:
    response = file_reply(_HERE / "console.html")
    response.headers["Content-Security-Policy"] = f"{policy(scripts=True)}; frame-ancestors 'none'"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


OPERATIONS = (
    Operation("GET", "status", crawling.status, "How the engine and its sources stand.", replies={200: Status}),
    Operation("GET", "/metrics", metrics.show, "Figures for Prometheus.", replies={200: "text/plain"}, scope="monitor"),
    Operation(
        "POST",
        "sources",
        crawling.add,
        "Add a source or change its options; or fetch a page of a known one now.",
        body=crawling.NewSource,
        replies={201: {"id": str}, 202: {"id": str, "page": str, "indexed": bool}},
        scope="push",
        limited=pushing.refresh,
    ),
    Operation("GET", "sources", crawling.read, "All of a source's options.", _SOURCE, replies={200: EditableSource}),
    Operation(
        "PUT",
        "sources",
        crawling.edit,
        "Replace a source's options.",
        _SOURCE | _VERSION,
        body=crawling.EditedSource,
        replies={200: EditableSource},
    ),
    Operation(
        "POST",
        "sources/overlaps",
        crawling.overlaps,
        "The sources that share addresses with a location or a source.",
        body=crawling.PlannedSource,
        replies={200: {"overlaps": list[Overlap]}},
    ),
    Operation("DELETE", "sources", crawling.remove, "Remove a source and its documents.", _SOURCE, replies={202: None}),
    Operation("POST", "sources/pause", crawling.pause, "Stop fetching a source.", _SOURCE),
    Operation("POST", "sources/resume", crawling.resume, "Go on fetching a source.", _SOURCE),
    Operation(
        "POST", "sources/recrawl", crawling.recrawl, "Make a source, or one page, due now.", _SOURCE, scope="push"
    ),
    Operation("POST", "sources/confirm", crawling.confirm, "Let a source's held removals happen.", _SOURCE),
    Operation(
        "GET",
        "problems",
        crawling.problems,
        "Addresses in error, or with a given cause.",
        {
            "source": Parameter("Only of this source."),
            "cause": Parameter("Only with this cause."),
            "limit": Parameter("How many, up to 1,000.", int),
            "held": Parameter("Those that a hold keeps in the index.", bool),
            "after": Parameter("The `next` of the reply before."),
        },
        replies={200: {"problems": list[Explanation], "next": str | None}},
    ),
    Operation("GET", "why", crawling.why, "Why a page is or is not indexed.", _URL, replies={200: Explanation}),
    Operation(
        "POST",
        "forget",
        takedowns.forget,
        "Take a page down and ban it.",
        _URL,
        replies={200: Forgotten, 202: Forgotten},
    ),
    Operation("GET", "forgotten", takedowns.listed, "The bans.", replies={200: {"forgotten": list[Forgotten]}}),
    Operation("DELETE", "forgotten", takedowns.lift, "Lift a ban.", _URL, replies={200: Forgotten}),
    Operation(
        "POST",
        "documents",
        content.add,
        "Add or replace documents.",
        _NAMED_FIELDS,
        body=_DOCUMENTS,
        replies={202: Added},
        scope="push",
        limited=pushing.add,
    ),
    Operation(
        "DELETE",
        "documents",
        content.delete,
        "Delete documents.",
        {"id": Parameter("Their ids.", list[str], required=True)},
        replies={202: Deleted},
    ),
    Operation(
        "POST",
        "documents/check",
        content.check,
        "Check documents, and store nothing.",
        {"first": Parameter("The number by which errors call the first document.", int), **_NAMED_FIELDS},
        body=_DOCUMENTS,
        scope="push",
        limited=pushing.check,
    ),
    Operation(
        "POST",
        "documents/delete",
        content.delete_listed,
        "Delete the documents with these ids.",
        body=list[str | int],
        replies={202: Deleted},
    ),
    Operation(
        "POST",
        "wait",
        content.wait,
        "Ask whether earlier changes are searchable. Repeat it until they are.",
        {
            "ticket": Parameter("From the first reply."),
            "source": Parameter("A source to crawl first."),
            "page": Parameter("The page of it that was asked for."),
            "indexed": Parameter("Whether the index had that page.", bool),
        },
        replies={200: Waited},
        scope="push",
    ),
    Operation("GET", "settings", settings.read, "The settings, without secrets.", replies={200: _SETTINGS}),
    Operation(
        "PATCH",
        "settings",
        settings.change,
        "Replace the settings that are given.",
        _VERSION,
        body=settings.Changes,
        replies={200: _SETTINGS},
    ),
    Operation(
        "POST", "topics", settings.add_topic, "Add a topic with a new name.", body=Topic, replies={200: _SETTINGS}
    ),
    Operation(
        "PUT", "topics", settings.set_topic, "Set a topic's rules.", _FORMER, body=Topic, replies={200: _SETTINGS}
    ),
    Operation("DELETE", "topics", settings.remove_topic, "Remove a topic's rules.", _NAME, replies={200: _SETTINGS}),
    Operation("GET", "fields", fields.report, "Each field's type, and how its values fit.", replies={200: _FIELDS}),
    Operation("PUT", "fields", fields.declare, "Declare a field.", body=fields.Declaration, replies={200: _FIELDS}),
    Operation(
        "DELETE",
        "fields",
        fields.undeclare,
        "Take back a field's declaration.",
        {"name": _NAME["name"]},
        replies={200: _FIELDS},
    ),
    Operation("GET", "meaning", meaning.status, "How search by meaning stands.", replies={200: MeaningStatus}),
    Operation(
        "POST",
        "meaning/on",
        meaning.on,
        "Search by meaning too, with an endpoint's model. Documents are embedded in the background.",
        body=meaning.ChosenModel,
        replies={200: MeaningStatus},
    ),
    Operation("POST", "meaning/off", meaning.off, "Search by words alone.", replies={200: MeaningStatus}),
    Operation("POST", "matches", settings.matches, "How many pages rules match.", body=Rules, replies={200: Matches}),
    Operation(
        "POST",
        "profiles",
        settings.add_profile,
        "Add a profile with a new name.",
        body=Profile,
        replies={200: _SETTINGS},
    ),
    Operation(
        "PUT", "profiles", settings.set_profile, "Set a profile.", _FORMER, body=Profile, replies={200: _SETTINGS}
    ),
    Operation("DELETE", "profiles", settings.remove_profile, "Remove a profile.", _NAME, replies={200: _SETTINGS}),
    Operation(
        "GET",
        "regions",
        monitoring.regions,
        "Each region's state, documents and costs.",
        replies={200: {"region": str, "regions": list[RegionCost], "history": list[Sample]}},
        scope="monitor",
    ),
    Operation(
        "GET",
        "queries",
        monitoring.queries,
        "The top queries, and those without results.",
        {"days": Parameter(f"How many days back, up to {DAYS_KEPT}.", int)},
        replies={200: QueryReport},
    ),
    Operation("DELETE", "queries", monitoring.erase_queries, "Erase the counts of queries."),
    *keys.OPERATIONS,
)

ROUTES = (
    Route("GET", "/admin", _console, cors=False),
    TO_CONSOLE,
    *folder_routes("/admin/static", _HERE / "static", cors=False),
    *(operation.route() for operation in OPERATIONS),
)
