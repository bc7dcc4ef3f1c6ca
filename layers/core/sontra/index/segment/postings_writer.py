"""Inverting tokens, and writing the dictionary, postings and positions."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from sontra.index.blocks import BlockWriter
from sontra.index.segment.fields import FIELD_BITS, OPENING_WORDS, Field
from sontra.index.segment.layout import BlockIndex, TermBlock
from sontra.index.segment.tokens import Tokens
from sontra.index.sequences import Ints, distinct
from sontra.kernel.inversion import InvertedTexts, TokenisedTexts, invert
from sontra.kernel.strings import in_order

TERMS_PER_BLOCK = 128
_GROUP_POSITIONS = 4096
"""Rare terms share blocks of about this many positions: enough to compress well, and decoded in microseconds."""


def write_postings(
    writer: BlockWriter, tokens: Tokens, doc_fields: Ints, markers: Mapping[str, Ints]
) -> BlockIndex[str]:
    """`doc_fields` has one for each text, ascending. `markers` are more terms, with positions through all texts."""
    marked: dict[str, Ints | list[int]] = {term: sorted(set(own)) for term, own in tokens.numbers.items() if own}
    marked |= {term: distinct(positions) for term, positions in markers.items() if len(positions)}
    terms, order = in_order([*tokens.vocabulary.terms, *marked])
    ranks = np.empty(len(terms), np.int64)
    ranks[order] = np.arange(len(terms))
    inverted = _invert(tokens, doc_fields, ranks, list(marked.values()))
    term_blocks = _write_groups(writer, terms, inverted)
    return BlockIndex([block.terms[0] for block in term_blocks], [writer.add_value(block) for block in term_blocks])


def _invert(tokens: Tokens, doc_fields: Ints, ranks: Ints, marked: list[Ints | list[int]]) -> InvertedTexts:
    """`ranks` has each term's place in the dictionary: the vocabulary's terms, then the marked ones."""
    vocabulary, text_starts = tokens.vocabulary, tokens.text_positions
    entries = np.stack([ranks[vocabulary.term_numbers], vocabulary.offsets], axis=1)
    positions = np.concatenate([np.zeros(0, np.int64), *marked])
    texts = text_starts.searchsorted(positions, "right") - 1
    terms = ranks[len(vocabulary.terms) :].repeat(list(map(len, marked)))
    markers = np.stack([terms, texts, positions - text_starts[texts]], axis=1)
    return invert(
        TokenisedTexts(
            *(tokens.chunks, tokens.positions, tokens.text_chunks[1:], doc_fields, vocabulary.firsts, entries, markers),
            *(len(ranks), FIELD_BITS, Field.BODY, OPENING_WORDS),
        )
    )


def _write_groups(writer: BlockWriter, terms: list[str], inverted: InvertedTexts) -> list[TermBlock]:
    posting_counts, position_counts, document_gaps, codes, position_gaps = inverted
    postings, positions = (np.append(0, counts.cumsum(dtype=np.int64)) for counts in (posting_counts, position_counts))
    opens_group = np.diff(positions[:-1] // _GROUP_POSITIONS, prepend=-1).astype(bool)
    opens_group |= position_counts >= _GROUP_POSITIONS
    opens_group[::TERMS_PER_BLOCK] = True
    term_blocks = []
    for first in range(0, len(terms), TERMS_PER_BLOCK):
        last = min(first + TERMS_PER_BLOCK, len(terms))
        groups = opens_group[first:last].nonzero()[0]
        edges = [*(groups + first).tolist(), last]
        block = TermBlock(
            tuple(terms[first:last]),
            tuple(posting_counts[first:last].tolist()),
            tuple(position_counts[first:last].tolist()),
            tuple(groups.tolist()),
            tuple(writer.add_arrays(document_gaps[a:b], codes[a:b]) for a, b in pairwise(postings[edges].tolist())),
            tuple(writer.add_arrays(position_gaps[a:b]) for a, b in pairwise(positions[edges].tolist())),
        )
        term_blocks.append(block)
    return term_blocks
