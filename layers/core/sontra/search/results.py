"""A search's reply. As JSON, `Results` is the body of `GET /search`."""

from typing import Literal

from msgspec import Struct

from sontra.schema.values import Fields, FieldType


class Hit(Struct):
    id: str
    url: str | None
    title: str
    snippet: str
    highlights: list[tuple[int, int]]
    score: float
    type: str
    topic: str | None
    language: str | None
    region: str
    """The home of the shard that holds it."""
    section_url: str | None = None
    """`url` with the fragment of the section that the snippet comes from."""
    section: str | None = None
    filetype: str | None = None
    date: str | None = None
    """As 2026-03-14."""
    page: str | None = None
    """For an image or video, the page that shows it."""
    cached: bool = False
    """Whether a cached copy can be shown."""
    pinned: bool = False
    explanation: dict[str, float] | None = None
    fields: Fields = {}
    by_meaning: bool = False
    """Its meaning counted for more than its words, so its snippet is from the passage that is nearest to the query."""


class RegionReport(Struct):
    name: str
    status: str
    """`ok`, or why its answer was not used."""
    ms: float
    processing_ms: float | None = None
    transfer_ms: float | None = None


class FieldInfo(Struct, frozen=True):
    name: str
    type: FieldType
    label: str
    """What to call it: the operator's label, or else the name."""


class FieldList(Struct):
    """The body of `GET /fields`."""

    fields: list[FieldInfo]
    """Those that the caller may know of, without the built-in ones."""
    facets: list[str] = []
    """The profile's, as `facet` takes them."""
    sort: str = ""
    """The profile's."""


MeaningUse = Literal["used", "unavailable"]


class Results(Struct):
    query: str
    total: int
    took_ms: float
    partial: bool
    hits: list[Hit]
    regions: list[RegionReport]
    facets: dict[str, dict[str, int]] = {}
    """Counts by `type`, `topic`, `site` and `language`, largest first. A topic's count includes its branches.

    Then by each field that `facet` names. Every key is a value that a filter takes, such as `Huế` or `100..<200`.
    """
    missing: list[str] = []
    """When partial, each shard that did not answer, and why."""
    did_you_mean: str | None = None
    corrected: bool = False
    """The query had no hits, so these are the hits of `did_you_mean`."""
    preferred_topic: str | None = None
    widened: bool = False
    """With `match=auto`, too few documents had all the words, so these have any. Those with all of them lead."""
    pinned: int = 0
    """How many pins there are beyond `total`: those that the query does not find by itself."""
    more_values: list[str] = []
    """The facets that have more values than `facet_limit`."""
    meaning: MeaningUse | None = None
    """`unavailable` if the model was late or failed, so that only words counted. None if it was not asked."""
