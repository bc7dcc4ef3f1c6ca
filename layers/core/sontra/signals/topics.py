"""Which topic a document belongs to. The answer depends on the document and the settings, and on nothing else."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from urllib.parse import unquote

import msgspec

from sontra.errors import BadInput
from sontra.index.topic_tree import section_topic
from sontra.ports import ObjectStore
from sontra.records import Document
from sontra.settings import Settings, Topic
from sontra.signals.topic_model import TopicModel, read_model, words_of
from sontra.text.chunks import plain_line

_NAME_CHARACTERS = 200
_TITLE_WEIGHT = 3
_LEAST_KEYWORD_SCORE = 2
_SHORT_WORDS = 100


def topic_name(text: str) -> str:
    """A topic's path as it is stored. Filters take several topics separated by commas, so a name has none."""
    levels = map(plain_line, unicodedata.normalize("NFC", text).replace(",", " ").split("/"))
    name = "/".join(filter(None, levels))
    if not 0 < len(name) <= _NAME_CHARACTERS:
        raise BadInput(f"a topic's name must have 1 to {_NAME_CHARACTERS} characters, as in health/heart")
    return name


class Classifier:
    """Tries an import's own topic, then address rules, keywords and what was learnt from examples."""

    def __init__(self, topics: Sequence[Topic] = (), model: TopicModel | None = None, stamp: str = "") -> None:
        self.stamp = stamp
        """Changes whenever an answer might. Empty when no topics are configured."""
        self._model = model
        rules = [(pattern, topic.name) for topic in topics for pattern in topic.urls]
        self._rules = sorted(rules, key=lambda rule: (-_depth(rule[0]), -len(rule[0]), rule))
        self._keywords: dict[str, list[tuple[list[str], str]]] = {}
        for topic in topics:
            for words in filter(None, map(words_of, topic.keywords)):
                self._keywords.setdefault(words[0], []).append((words, topic.name))

    def assign(self, documents: Sequence[Document]) -> list[str]:
        return [document.topic or self._topic_of(document) for document in documents]

    def _topic_of(self, document: Document) -> str:
        url = document.page or document.url
        if not self.stamp:
            return section_topic(url)
        return self._by_address(url) or self._by_keywords(document) or self._by_examples(document)

    def _by_address(self, url: str | None) -> str:
        return next((name for pattern, name in self._rules if url and covers(pattern, url)), "")

    def _by_keywords(self, document: Document) -> str:
        if not self._keywords:
            return ""
        body = words_of(document.text)
        scores = self._mentions(body)
        for name, count in self._mentions(words_of(f"{document.title} {document.keywords}")).items():
            scores[name] += _TITLE_WEIGHT * count
        # One passing mention does not make a long page's subject.
        least = 1 if len(body) < _SHORT_WORDS else _LEAST_KEYWORD_SCORE
        best = min(scores, key=lambda name: (-scores[name], -name.count("/"), name), default="")
        return best if scores[best] >= least else ""

    def _mentions(self, words: list[str]) -> Counter[str]:
        found: Counter[str] = Counter()
        for index, word in enumerate(words):
            for phrase, name in self._keywords.get(word, ()):
                if words[index : index + len(phrase)] == phrase:
                    found[name] += 1
        return found

    def _by_examples(self, document: Document) -> str:
        return self._model.predict(f"{document.title}\n{document.text}") if self._model else ""


def load_classifier(store: ObjectStore, settings: Settings) -> Classifier:
    if not settings.topics and not settings.topic_model:
        return Classifier()
    model = read_model(settings.topic_model, store.get(settings.topic_model).data) if settings.topic_model else None
    stamp = blake2b(msgspec.msgpack.encode((settings.topics, settings.topic_model)), digest_size=8).hexdigest()
    return Classifier(settings.topics, model, stamp)


def _depth(pattern: str) -> int:
    """How much of a path the pattern spells out: the rule that says most wins."""
    return len(unquote(pattern.split("://")[-1].partition("/")[2]).replace("*", ""))


def covers(pattern: str, url: str) -> bool:
    """Whether the address starts with the pattern, which may leave out the scheme, or the host too."""
    url = unquote(url)
    if "://" not in pattern:
        url = url.partition("://")[2]
        url = url[url.find("/") :] if pattern.startswith("/") else url
    first, *rest = unquote(pattern).split("*")
    if not url.startswith(first):
        return False
    position = len(first)
    for piece in rest:
        position = url.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True
