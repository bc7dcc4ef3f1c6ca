"""Building the lexicon from every shard's live documents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count, groupby, islice
from operator import itemgetter

import numpy as np
from msgspec.structs import replace

from sontra.index.blocks import BlockWriter, Span, to_value
from sontra.index.lexicon.abbreviations import Abbreviations
from sontra.index.lexicon.counts import Counts
from sontra.index.lexicon.layout import (
    STRENGTH_STEPS,
    LexiconInfo,
    RowsBlock,
    SpellingBlock,
    Statistics,
    TermsBlock,
    WordsBlock,
)
from sontra.index.lexicon.ngrams import Ngrams, SyllableStream
from sontra.index.lexicon.scanning import scan
from sontra.index.lexicon.shown_text import shown_texts
from sontra.index.parts import Blob, ShardCopy, has_restricted
from sontra.index.reading import read_block
from sontra.index.segment.fields import Field
from sontra.index.segment.layout import BlockIndex, WordList
from sontra.index.segment.reader import Columns, Segment, load_segments
from sontra.index.sequences import Flags, Ints
from sontra.index.topic_tree import branches
from sontra.kernel.document_counts import count_by_topic
from sontra.kernel.document_sets import DocumentSet
from sontra.kernel.strings import Numbering, in_order
from sontra.ports import ObjectStore
from sontra.text.vietnamese import fold

_UNSAVED = Blob("", 0, 0)
_PER_BLOCK = 256
_BIGRAMS_PER_BLOCK = 512
_TOPIC_BITS = 24
_TOPIC_MASK = (1 << _TOPIC_BITS) - 1
_SPELLED_LENGTHS = range(2, 49)


class _Totals:
    def __init__(self) -> None:
        self.terms = Numbering()
        self.topics: dict[str, int] = defaultdict(count().__next__)
        self.in_text, self.in_links, self.in_copies = Counts(), Counts(), Counts()
        """Documents by term << _TOPIC_BITS | topic."""
        self.spellings = Numbering()
        self.word_rows = [np.zeros((3, 0), np.int64)]
        """Spelling, term and uses."""
        self.topic_sizes: Counter[str] = Counter()
        self.languages: Counter[str] = Counter()
        self.words, self.field_documents = np.zeros(len(Field), np.int64), np.zeros(len(Field), np.int64)
        self.duplicates = 0
        self.syllables, self.abbreviations = SyllableStream(), Abbreviations()

    def add(self, store: ObjectStore, segment: Segment, columns: Columns) -> None:
        shown = columns.searchable()
        copies = ~shown if columns.live is None else columns.live & ~shown
        self.duplicates += 0 if columns.hidden is None else int(columns.hidden.sum())
        for field in Field:
            self.words[field] += columns.length(field)[shown].sum(dtype=np.int64)
            self.field_documents[field] += np.count_nonzero(columns.length(field)[shown])
        topic = columns.attributes["topic"]
        self.languages.update(columns.attributes["language"].tally(DocumentSet.where(shown)))
        self.topic_sizes.update(topic.tally(DocumentSet.where(shown)))
        topics = np.array([self.topics[label] for label in topic.labels])[topic.codes]
        for counts, (name, dictionary) in zip((self.in_text, self.in_links), segment.dictionaries(), strict=False):
            self._count_postings(counts, store, name, dictionary, shown, topics)
        if copies.any():
            self._count_postings(self.in_copies, store, segment.name, segment.head.dictionary, copies, topics)
        for texts in shown_texts(store, segment, columns):
            self.syllables.add(texts)
            self.abbreviations.add(texts)
        listed = to_value(read_block(store, segment.name, segment.head.words), WordList)
        terms = [term or word for word, term in zip(listed.words, listed.terms, strict=True)]
        self.word_rows.append(
            np.array([self.spellings.add(listed.words), self.terms.add(terms), listed.uses], np.int64)
        )

    def _count_postings(
        self, counts: Counts, store: ObjectStore, name: str, dictionary: BlockIndex[str], shown: Flags, topics: Ints
    ) -> None:
        classes = np.where(shown, topics, -1).astype(np.int32)
        for terms, sizes, gaps in scan(store, name, dictionary):
            indexes, topic, documents = count_by_topic(gaps, sizes, classes, len(self.topics)).T
            counts.add(self.terms.add(terms)[indexes] << _TOPIC_BITS | topic, documents.astype(np.int64))

    def statistics(self, syllables: int) -> Statistics:
        lengths = tuple(self.words.tolist()), tuple(self.field_documents.tolist())
        languages = dict(sorted((+self.languages).items()))
        return Statistics(self.topic_sizes.total(), self.duplicates, *lengths, languages, syllables)


def write_lexicon(shard_copies: Sequence[ShardCopy], store: ObjectStore, new_name: Callable[[], str]) -> LexiconInfo:
    """`shard_copies` has every shard once. One object holds the public documents' tables, then those of all."""
    writer = BlockWriter()
    public = _write_tables(writer, [shard_copy.public_only() for shard_copy in shard_copies])
    whole = _write_tables(writer, shard_copies) if any(has_restricted(one.parts) for one in shard_copies) else None
    return replace(public, blob=writer.save(store, new_name(), "lexicon", None), whole=whole)


def _write_tables(writer: BlockWriter, shard_copies: Sequence[ShardCopy]) -> LexiconInfo:
    totals = _Totals()
    for shard_copy in shard_copies:
        for segment, columns in load_segments(shard_copy):
            totals.add(shard_copy.store, segment, columns)
    documents = np.maximum(_by_term(totals.in_text, len(totals.terms)), _by_term(totals.in_links, len(totals.terms)))
    # A word that only copies have is still a word.
    documents = np.where(documents > 0, documents, _by_term(totals.in_copies, len(totals.terms)))
    topics, best, strengths = _characteristic_topics(totals, documents)
    terms = _write_terms(writer, totals.terms, documents, best, strengths)
    ngrams = Ngrams(totals.syllables)

    def documents_with(term: str) -> int:
        return 0 if (number := totals.terms.number_of(term)) is None else int(documents[number])

    expansions = totals.abbreviations.expansions(ngrams.common_phrases(), documents_with)
    tables = (
        _write_rows(writer, ngrams.unigrams(), _PER_BLOCK),
        _write_rows(writer, ngrams.bigrams(), _BIGRAMS_PER_BLOCK),
        _write_rows(writer, expansions, _PER_BLOCK),
    )
    words, maxima, spellings = _write_words(writer, totals, documents)
    return LexiconInfo(_UNSAVED, totals.statistics(ngrams.total), topics, terms, words, maxima, spellings, *tables)


def _by_term(by_topic: Counts, terms: int) -> Ints:
    keys, counts = by_topic.sums()
    return np.bincount(keys >> _TOPIC_BITS, counts, terms).astype(np.int64)


def _write_rows(
    writer: BlockWriter, table: Iterable[tuple[str, tuple[object, ...]]], per_block: int
) -> BlockIndex[str]:
    entries, block_index = iter(table), BlockIndex[str]([], [])
    while some := list(islice(entries, per_block)):
        block_index.firsts.append(some[0][0])
        block_index.spans.append(writer.add_value(RowsBlock(*zip(*some, strict=True))))
    return block_index


def _characteristic_topics(totals: _Totals, documents: Ints) -> tuple[list[str], Ints, Ints]:
    """The tree's nodes; and for each term, the node that most exceeds its usual share, and by how much."""
    sizes: Counter[str] = Counter()
    for topic, size in (+totals.topic_sizes).items():
        sizes.update(dict.fromkeys(branches(topic), size))
    nodes = ["", *sorted(sizes)]
    number_of = {node: number for number, node in enumerate(nodes)}
    lineages = [[number_of.get(node, 0) for node in branches(topic)] for topic in totals.topics]
    keys, counts = totals.in_text.sums()
    by_node = Counts()
    for depth in range(max(map(len, lineages), default=0)):
        node = np.array([lineage[depth] if depth < len(lineage) else 0 for lineage in lineages])[keys & _TOPIC_MASK]
        by_node.add((keys & ~_TOPIC_MASK | node)[node > 0], counts[node > 0])
    keys, counts = by_node.sums()
    term, node = keys >> _TOPIC_BITS, keys & _TOPIC_MASK
    usual = (np.array([sizes[name] for name in nodes]) / max(totals.topic_sizes.total(), 1))[node]
    # The added half document keeps a term that is in one or two from seeming certain.
    excess = (counts - usual * documents[term]) / (documents[term] + 0.5) / np.maximum(1 - usual, 1e-9)
    ranked = np.zeros(len(documents), np.int64)
    np.maximum.at(ranked, term, (excess.clip(0, 1) * STRENGTH_STEPS).astype(np.int64) << _TOPIC_BITS | node)
    strengths = ranked >> _TOPIC_BITS
    return nodes, np.where(strengths > 0, ranked & _TOPIC_MASK, 0), strengths


def _in_order(numbering: Numbering, kept: Flags) -> tuple[list[str], Ints]:
    """Those that are kept, sorted; and their numbers."""
    texts, numbers = numbering.in_order()
    return list(compress(texts, kept[numbers].tolist())), numbers[kept[numbers]]


def _write_terms(writer: BlockWriter, numbering: Numbering, *columns: Ints) -> BlockIndex[str]:
    terms, order = _in_order(numbering, columns[0] > 0)
    block_index = BlockIndex(terms[::_PER_BLOCK], [])
    for first in range(0, len(terms), _PER_BLOCK):
        some, rows = terms[first : first + _PER_BLOCK], order[first : first + _PER_BLOCK]
        block_index.spans.append(
            writer.add_value(TermsBlock(tuple(some), *(tuple(column[rows].tolist()) for column in columns)))
        )
    return block_index


def _write_words(
    writer: BlockWriter, totals: _Totals, documents: Ints
) -> tuple[BlockIndex[str], list[int], dict[int, Span]]:
    numbers, terms, uses = np.concatenate(totals.word_rows, axis=1)
    sizes = np.zeros(len(totals.spellings), np.int64)
    np.maximum.at(sizes, numbers, documents[terms])
    uses = np.bincount(numbers, uses).astype(np.int64)
    texts, numbers = _in_order(totals.spellings, sizes > 0)
    folded, order = in_order([text if text.isascii() else fold(text) for text in texts])
    texts, numbers = list(map(texts.__getitem__, order.tolist())), numbers[order]
    block_index, maxima = BlockIndex(folded[::_PER_BLOCK], []), []
    for first in range(0, len(texts), _PER_BLOCK):
        some, plain = texts[first : first + _PER_BLOCK], folded[first : first + _PER_BLOCK]
        accented = ["" if text == bare else text for text, bare in zip(some, plain, strict=True)]
        rows = numbers[first : first + _PER_BLOCK]
        block = WordsBlock(tuple(plain), tuple(accented), tuple(sizes[rows].tolist()), tuple(uses[rows].tolist()))
        block_index.spans.append(writer.add_value(block))
        maxima.append(int(sizes[rows].max()))
    shown = compress(folded, uses[numbers].tolist())
    by_length = groupby(sorted(map(itemgetter(0), groupby(shown)), key=len), len)
    spellings = {
        length: writer.add_value(_spelling_block(list(words)))
        for length, words in by_length
        if length in _SPELLED_LENGTHS
    }
    return block_index, maxima, spellings


def _spelling_block(words: list[str]) -> SpellingBlock:
    letters = np.frombuffer("".join(words).encode("utf-32-le"), "<u4").reshape(len(words), -1)
    return SpellingBlock(tuple(words), np.bitwise_or.reduce(np.uint32(1) << (letters & 31), axis=1).tobytes())
