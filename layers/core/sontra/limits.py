"""Past each of these, the answer is a quick refusal that names the limit."""

QUERY_CHARACTERS = 4096
HITS_PER_PAGE = 100
HITS_DEEP = 1000
SEARCH_PREFIXES = 1000
"""In each of a search's `prefixes`, `excluded_prefixes` and `boosts`."""
FILTER_CHARACTERS = 16_384
FILTER_VALUES = 1000
FILTER_COMPARISONS = 100
FILTER_DEPTH = 16
SORT_FIELDS = 3
FACETS = 30
FACET_VALUES = 1000
FACET_RANGES = 50
PASSAGES = 50
LEAST_BUDGET = 250
TEXT_BUDGET = 40_000
"""Characters in one reply of passages or of a document. In any script they fit what a router may send."""
SEARCH_SECONDS = 5.0
"""Of processor time."""
URL_BYTES = 2048
REDIRECTS = 10
HTML_BYTES = 20_000_000
DOCUMENT_BYTES = 100_000_000
SITEMAP_ADDRESSES = 50_000
SITEMAP_BYTES = 50 * 1024 * 1024
ROBOTS_BYTES = 500 * 1024
# Lambda takes 6 MB and 1 MB of JSON, in which bytes travel as base64.
CALL_PAYLOAD_BYTES = 4_500_000
EVENT_PAYLOAD_BYTES = 750_000
