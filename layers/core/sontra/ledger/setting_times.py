"""When each setting was last set or removed, so that copying one engine into another can keep the newer."""

from collections.abc import Callable, Mapping
from hashlib import blake2b
from heapq import nlargest

from msgspec import field
from msgspec.structs import replace

from sontra.ledger.revisions import Revised, Rows
from sontra.ledger.setting_values import changed_values
from sontra.node import Node
from sontra.ports import Key
from sontra.settings import Settings

Name = tuple[str, str]
"""A kind of setting, and which topic, profile, field or group of synonyms; empty for a single value."""

SINGLE = ("user_agent", "topic_model", "meaning", "count_queries", "page")
_MOST_TIMES = 15_000
"""What fits in a row. Older changes then have no time, as those of format 1 have none."""


class _Times(Revised, frozen=True):
    times: dict[str, float] = field(default_factory=dict)

    @property
    def key(self) -> Key:
        return Key("engine", "setting-times")


_TIMES = Rows(_Times)


def entries_of(settings: Settings) -> dict[Name, object]:
    """Each thing that an operator can set or remove by itself, but for the key and the token."""
    entries: dict[Name, object] = {
        (name, ""): getattr(settings, name) for name in SINGLE if getattr(settings, name) != getattr(Settings(), name)
    }
    entries |= {("synonyms", ", ".join(sorted(group))): group for group in settings.synonyms}
    entries |= {("topics", topic.name.casefold()): topic for topic in settings.topics}
    entries |= {("fields", one.name): one for one in settings.fields}
    entries |= {("columns", one.name): one for one in settings.columns}
    return entries | {("profiles", profile.name): profile for profile in settings.profiles}


def changed_entries(before: Settings, after: Settings) -> list[str]:
    """A line for each, such as "add the profile staff". A changed one has its values, unless it is a secret."""
    secrets = _secrets(before) | _secrets(after)
    old, new = (_labelled(settings) | _secrets(settings) for settings in (before, after))
    lines = []
    for label in (label for label in old | new if old.get(label) != new.get(label)):
        if label not in old or label not in new:
            lines.append(f"{'add' if label in new else 'remove'} {label}")
        else:
            lines += [f"change {label}"] if label in secrets else changed_values(label, old[label], new[label])
    return lines


def _labelled(settings: Settings) -> dict[str, object]:
    """A single value is always there, if only as its default."""
    shown = {f"`{name}`": getattr(settings, name) for name in SINGLE}
    return (
        shown
        | {"`meaning`": settings.meaning.id if settings.meaning else "off"}
        | {
            f"the {kind if kind == 'synonyms' else kind[:-1]} {key}": value
            for (kind, key), value in entries_of(settings).items()
            if kind not in SINGLE
        }
    )


def _secrets(settings: Settings) -> dict[str, object]:
    secrets: dict[str, object] = {f"the {grant.label}": grant for grant in settings.all_grants}
    secrets |= {"the login": settings.login} if settings.login else {}
    secrets |= {"the embedding endpoint": settings.meaning} if settings.meaning and settings.meaning.endpoint else {}
    return secrets | ({"the search key": settings.search_key_hash} if settings.private else {})


def with_entries(settings: Settings, entries: Mapping[Name, object]) -> Settings:
    fields = {name: entries.get((name, ""), getattr(Settings(), name)) for name in SINGLE}
    for listed in ("synonyms", "fields"):
        fields[listed] = tuple(value for (kind, _), value in entries.items() if kind == listed)
    for named in ("topics", "profiles", "columns"):
        fields[named] = tuple(entries[name] for name in sorted(entries) if name[0] == named)
    return replace(settings, **fields)


def time_key(name: Name) -> str:
    return blake2b("\n".join(name).encode(), digest_size=6).hexdigest()


def revocation_key(settings: Settings) -> str:
    """Under which the times say when the search key of these settings was replaced or removed."""
    return time_key(("search_key_hash", settings.search_key_hash))


def read_times(node: Node) -> dict[str, float]:
    """By `time_key`. A time for an entry that the settings lack is that of its removal."""
    return _TIMES.read(node.table, _Times()).times


def write_times(node: Node, times: Mapping[str, float]) -> None:
    """A time of 0 is unknown."""

    def updated(before: _Times) -> _Times:
        known = {key: time for key, time in {**before.times, **times}.items() if time}
        return replace(before, times={key: known[key] for key in nlargest(_MOST_TIMES, known, key=known.__getitem__)})

    if times:
        _TIMES.change(node.table, _Times(), updated)


def recording_times(node: Node, change: Callable[[Settings], Settings]) -> Callable[[Settings], Settings]:
    """`change`, which also records the time of whatever it alters, and of a search key that it revokes."""

    def recorded(before: Settings) -> Settings:
        after = change(before)
        old, new = entries_of(before), entries_of(after)
        keys = [time_key(name) for name in old.keys() | new.keys() if old.get(name) != new.get(name)]
        if before.search_key_hash not in ("", after.search_key_hash):
            keys.append(revocation_key(before))
        write_times(node, dict.fromkeys(keys, node.clock.now()))
        return after

    return recorded
