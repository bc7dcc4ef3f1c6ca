"""What an operator sets for a whole engine. It lives in the ledger and is mirrored to each region's root."""

import hashlib
from typing import Literal

from msgspec import Struct

from sontra.schema.fields import Field

PAGE_LANGUAGES = ("en", "vi")
Scope = Literal["admin", "push", "monitor"]
MAIN_TOKEN = "main"
"""The name of the token that `admin_token_hash` stands for."""
GROUP_KEY_PREFIX = "sgk"


class Topic(Struct, frozen=True, omit_defaults=True):
    name: str
    """A path in the tree of topics, such as health/heart."""
    urls: tuple[str, ...] = ()
    """Address prefixes or patterns with `*`."""
    keywords: tuple[str, ...] = ()


class Pin(Struct, frozen=True, omit_defaults=True):
    """A result that leads whenever one of the queries is asked."""

    queries: tuple[str, ...]
    url: str
    title: str = ""
    snippet: str = ""


class Profile(Struct, frozen=True, omit_defaults=True):
    name: str
    prefixes: tuple[str, ...] = ()
    language: str = ""
    boosts: dict[str, float] = {}
    """Address prefix to the factor on its scores."""
    pins: tuple[Pin, ...] = ()
    filter: str = ""
    facets: tuple[str, ...] = ()
    sort: str = ""


class Appearance(Struct, frozen=True, omit_defaults=True):
    """The operator's own look for the search page. What is empty stays as Sontra has it."""

    name: str = ""
    logo: str = ""
    """A `data:` URI in base64."""
    colour: str = ""
    """As #b3261e."""
    language: str = ""
    """For visitors who have not chosen one. Empty follows their browser."""


class Grant(Struct, frozen=True, omit_defaults=True):
    """A named secret, and what its bearer may do."""

    name: str
    hash: str
    scopes: tuple[str, ...]
    """Any text, so that a scope of a later release opens nothing here and breaks nothing."""
    created: int = 0
    expires: int | None = None
    groups: tuple[str, ...] = ()
    """With these it is a key for searching, which has no scopes."""

    @property
    def label(self) -> str:
        return f"{'key' if self.groups else 'token'} {self.name}"

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now


class Login(Struct, frozen=True, omit_defaults=True):
    """How to check the tokens that the site's own login signs."""

    algorithm: str
    key: str
    """The shared secret for HS256, and otherwise a public key in PEM form."""
    audience: str = ""
    issuer: str = ""
    claim: str = "groups"
    longest: int = 7200
    """The most seconds that a token may have left to live."""

    @property
    def is_secret(self) -> bool:
        return self.algorithm.startswith("HS")

    def __repr__(self) -> str:
        return f"Login({self.algorithm})"


class Column(Struct, frozen=True, omit_defaults=True):
    """A column or member that imports keep."""

    name: str
    header: str = ""
    """What files call it, if not by its name."""
    is_part: bool = False
    """It fills a part of the document, such as `title`, and is no field."""
    is_list: bool = False
    is_ignored: bool = False
    """A spreadsheet's column of this name is not read, though it looks like a part of a document."""


class Meaning(Struct, frozen=True, omit_defaults=True):
    """The model by which passages and queries are embedded."""

    id: str
    """Its name, `@`, and a digest of all that decides its vectors. Vectors are stored under it."""
    name: str
    dimensions: int
    baseline: float = 0.0
    """The usual cosine of two texts that have nothing to do with each other."""
    noise: bytes = b""
    """The direction in which it puts strings of random letters, as 16-bit floats."""
    noise_limit: float = 1.0
    """A query whose cosine with that is higher means nothing to it."""
    stored: str = ""
    """The object, in every bucket, that holds the model. Empty if an endpoint runs it."""
    endpoint: str = ""
    key: str = ""
    """The endpoint's secret."""
    sends_restricted: bool = False
    """The endpoint may be sent documents that only some groups may see."""

    def __repr__(self) -> str:
        return f"Meaning({self.id})"


class Settings(Struct, frozen=True, omit_defaults=True):
    synonyms: tuple[tuple[str, ...], ...] = ()
    """Groups of words or phrases that stand for each other."""
    topics: tuple[Topic, ...] = ()
    topic_model: str = ""
    """The object, in every bucket, that holds what was learnt from example documents."""
    meaning: Meaning | None = None
    former_meaning: Meaning | None = None
    """While meaning is off, the model whose vectors the documents keep. It has no key."""
    profiles: tuple[Profile, ...] = ()
    user_agent: str = ""
    search_key_hash: str = ""
    """When set, the engine is private: every search route needs the key."""
    admin_token_hash: str = ""
    grants: tuple[Grant, ...] = ()
    login: Login | None = None
    count_queries: bool = True
    page: Appearance = Appearance()
    fields: tuple[Field, ...] = ()
    """Those that were declared or have been seen, without the built-in ones."""
    columns: tuple[Column, ...] = ()
    field_rules: dict[str, int] = {}
    """The digest of each source's field rules, by its id. It follows from the sources, and is not the operator's."""
    hidden: tuple[str, ...] = ()
    """Forgotten addresses and ids that some copy of the index may still hold. Routers show nothing of them."""
    hidden_pins: tuple[str, ...] = ()
    """The pins' addresses that are forgotten. Like `hidden`, it follows from the bans and is not the operator's."""
    pin_groups: dict[str, tuple[str, ...]] = {}
    """The groups of the restricted source, if any, in which each pin's address lies. It follows from the sources."""
    regrouped: dict[str, tuple[str, ...]] = {}
    """The groups of each source whose groups were changed, by its id. They overrule what its records say."""

    @property
    def private(self) -> bool:
        return bool(self.search_key_hash)

    @property
    def has_members(self) -> bool:
        """Whether any key or token could give its bearer groups."""
        return self.login is not None or any(grant.groups for grant in self.grants)

    @property
    def all_grants(self) -> tuple[Grant, ...]:
        """With the main token, if there is one."""
        main = [Grant(MAIN_TOKEN, self.admin_token_hash, ("admin",))] if self.admin_token_hash else []
        return (*main, *self.grants)


def hash_secret(secret: str) -> str:
    """Secrets are 160 random bits, so a fast hash is enough: there is nothing to guess."""
    return "sha256:" + hashlib.sha256(secret.encode(errors="replace")).hexdigest()
