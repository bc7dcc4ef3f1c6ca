"""Weighing a parsed query against the lexicon: what matches, what is required, and what each part scores."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from operator import attrgetter, itemgetter

from msgspec.structs import replace

from sontra.index.lexicon.reader import KnownWord
from sontra.search import weights
from sontra.search.messages import DisMax, Matcher, Pair
from sontra.search.query.analysis import AnalysedQuery, QueryStatistics, QueryToken, prefix_of, with_abbreviations
from sontra.search.query.parser import Clause
from sontra.search.query.variants import Kind, Terms, Variant, phrases_with
from sontra.text.chunks import GAP
from sontra.text.english import STOP_WORDS
from sontra.text.exact_match import address_term, exact_match_term
from sontra.text.terms import analyse_text
from sontra.text.vietnamese import fold, from_vni, is_syllable, question_words

_MOST_PAIRS = 40
_IS_BINDING = attrgetter("binding")
_WHOLES = (Kind.WHOLE, Kind.INDIVISIBLE)
_UNSURE = (Kind.RESPACED, Kind.GUESS)
_VIETNAMESE_SHARE = 0.02


class Plan:
    def __init__(
        self, analysed: AnalysedQuery, statistics: QueryStatistics, match_all: bool, plain: bool, typing: bool
    ) -> None:
        self._query, self.tokens, self.bigrams = analysed.query, analysed.tokens, statistics.bigrams
        self._synonyms = with_abbreviations(analysed, [] if plain else statistics.expansions)
        self._match_all, self._plain = match_all, plain
        self._idf = weights.idf if plain else weights.steep_idf
        self._documents, self.statistics = statistics.collection.documents, statistics.terms
        self._clauses = analysed.query.clauses
        self._idfs: dict[str, float] = {}
        self._completions = {
            start: [word for word in words if prefix.isascii() or word.text.startswith(prefix)]
            for (start, prefix), words in zip(analysed.prefixes.items(), statistics.completions, strict=True)
        }
        self.vietnamese = self._is_vietnamese(statistics.collection.languages.get("vi", 0), typing)
        self._any_vietnamese = "vi" in statistics.collection.languages
        self._typed = tuple([word.exact for word in analysed.words])
        self._variants = [one for one in analysed.variants if self._is_likely(one, self._typed)]
        self._excluded_variants = analysed.excluded_variants
        self._variants_at: dict[int, list[Variant]] = defaultdict(list)
        """By the numbers of the tokens that they stand for."""
        for variant in self._variants:
            for number in range(variant.first, variant.first + variant.size):
                self._variants_at[number].append(variant)
        self.counted = self._counted()
        """The numbers of the tokens that are not stop words here."""
        self._weights = {number: self._weight(number) for number in self.counted}
        # They are near each other in every document, so only the whole phrase tells documents apart.
        self._only_stop_words = not self.vietnamese and STOP_WORDS.issuperset([word.text for word in analysed.words])
        self._has_window = not (plain or self._only_stop_words) and len(self.counted) + len(self._completions) > 1

    @cached_property
    def _first_tokens(self) -> dict[int, int]:
        return {one.clause.start: number for number, one in reversed(list(enumerate(self.tokens)))}

    def _has_known_variant(self, number: int) -> bool:
        variants = (one for one in self._variants_at.get(number, ()) if one.kind is not Kind.RESPACED)
        return any(self._least_documents(terms) for one in variants for terms in one.spellings)

    def also_finds(self, terms: Terms) -> bool:
        """Whether they are searched for as another way to write some of the query."""
        return any(terms in variant.spellings for variant in self._variants)

    def _is_likely(self, variant: Variant, typed: Terms) -> bool:
        """A word that is commoner than one of its halves is a word of its own."""
        if variant.kind not in _UNSURE:
            return True
        is_split = variant.size == 1 and variant.kind is Kind.RESPACED
        needed = (is_split and self.statistics[typed[variant.first]].documents) or 1
        for terms in variant.spellings:
            for term in terms:
                if self.statistics[term].documents < needed:
                    break
            else:
                return True
        return False

    def _least_documents(self, terms: Terms) -> int:
        return min([self.statistics[term].documents for term in terms])

    def _counted(self) -> list[int]:
        numbers = [number for number, one in enumerate(self.tokens) if not one.in_prefix]
        if self._plain:
            return numbers
        if self.vietnamese:
            asking = question_words([one.word.text for one in self.tokens])
            return [
                number for number in numbers if number not in asking or self.tokens[number].clause.binding
            ] or numbers
        kept = [number for number in numbers if not self._is_stop_word(self.tokens[number])]
        return kept if kept or self._completions else numbers

    def _is_vietnamese(self, documents: int, typing: bool) -> bool:
        """Then "an", "the" and "to" are not English."""
        if documents <= _VIETNAMESE_SHARE * self._documents:
            return False
        words = [fold(one.word.text) for one in self.tokens]
        if typing and words[1:] and is_syllable(words[-1] + "a"):  # so far it may be only a syllable's consonants
            words[-1] += "a"
        syllables = sum(map(is_syllable, words))
        # All but the last word of "can I keep a cat in the dorm" could be syllables.
        if syllables < len(words) < 2 * sum(one.word.text in STOP_WORDS for one in self.tokens):
            return False
        return syllables > 0.7 * len(words)

    def _is_stop_word(self, one: QueryToken) -> bool:
        if one.word.text not in STOP_WORDS:
            return False
        clause = one.clause
        alone = len(clause.analysis.words) == 1
        insisted = alone and (clause.binding or len(self._query.groups[one.group]) > 1)
        return not insisted and not (alone and clause.text.isupper() and clause.text[1:])

    def idf(self, term: str) -> float:
        if (idf := self._idfs.get(term)) is None:
            idf = self._idfs[term] = self._idf(self._documents, self.statistics[term].documents)
        return idf

    def dismaxes(self) -> tuple[DisMax, ...]:
        """Those of repeated words are joined; shares add up to 1."""
        repeats: dict[DisMax, int] = {}
        for dismax in self._plain_dismaxes() if self._plain else self._all_dismaxes():
            repeats[dismax] = repeats.get(dismax, 0) + 1
        whole = sum([dismax.share for dismax in repeats]) or 1.0
        return tuple([_repeated(dismax, times, dismax.share / whole) for dismax, times in repeats.items()])

    def _plain_dismaxes(self) -> Iterator[DisMax]:
        for word in (self.tokens[number].word for number in self.counted):
            yield DisMax(word.text, (Matcher((word.exact,), self.idf(word.exact)),))
        yield from (self._prefix_dismax(clause) for clause in self._clauses if clause.start in self._completions)

    def _all_dismaxes(self) -> Iterator[DisMax]:
        for number in self.counted:
            yield from self._word_dismaxes(number)
        for clause in self._clauses:
            if clause.start in self._completions:
                yield self._prefix_dismax(clause)
            elif not clause.text.isalnum() or clause.analysis.words[1:]:
                yield from self._clause_dismaxes(clause)
        for variant in self._variants:
            if variant.kind in _WHOLES:
                yield self._whole_dismax(variant)
        if self._any_vietnamese and not self.vietnamese:
            yield from self._syllable_dismaxes()
        if len(self.tokens) > 1 and self._only_stop_words and not self._clauses[0].phrase:
            phrase = Matcher(self._typed, weights.PAIR * len(self.tokens))
            yield DisMax("the words in order", (phrase,), suffices=False)
        whole = exact_match_term(" ".join([clause.text for clause in self._clauses]))
        if whole != GAP and not self._completions:
            weight = weights.EXACT_MATCH * sum(self._weights.values())
            yield DisMax("the whole query", (Matcher((whole,), weight),), suffices=False)

    def _whole_dismax(self, variant: Variant) -> DisMax:
        tokens = self.tokens[variant.first : variant.first + variant.size]
        spellings = (tuple(one.word.exact for one in tokens), *variant.spellings)
        sums = [sum(map(self.idf, terms)) for terms in spellings]
        if variant.kind is Kind.INDIVISIBLE:  # one word, as common as its commonest spelling
            weight = min([*sums, self.idf(tokens[0].name)] if tokens[0].name else sums)
        elif tokens[0].word.text[0].isdigit():  # however common its groups are, the whole number is rare
            weight = weights.NUMBER * max(sums[0], self._idf(self._documents, 1))
        else:
            weight = weights.PHRASE * min(sums)
        description = " ".join(one.word.text for one in tokens)
        return DisMax(f"{description} as a whole", tuple(Matcher(terms, weight) for terms in spellings), share=weight)

    def _syllable_dismaxes(self) -> Iterator[DisMax]:
        """Among English words, a stop word may still be half of a Vietnamese one, as in "an toàn wifi"."""
        for left, right in islice(pairwise(self.tokens), _MOST_PAIRS):
            words = left.word, right.word
            if self._is_stop_word(left) != self._is_stop_word(right) and all(is_syllable(fold(w.text)) for w in words):
                terms = left.word.exact, right.word.exact
                matcher = Matcher(terms, min(weights.VIETNAMESE_PAIR, sum(map(self.idf, terms))))
                yield DisMax(f"{left.word.text} {right.word.text}", (matcher,), suffices=False)

    def _variant_matchers(self, number: int, weight: float) -> Iterator[Matcher]:
        """A common spelling weighs no more than if it had been typed."""
        for variant in self._variants_at.get(number, ()):
            factor = weights.RESPACED if variant.kind is Kind.RESPACED else 1
            for terms in variant.spellings:
                yield Matcher(terms, factor * min(weight, sum(map(self.idf, terms))))

    def _indivisible(self, number: int) -> bool:
        return number in self._variants_at and any(one.kind is Kind.INDIVISIBLE for one in self._variants_at[number])

    def _weight(self, number: int) -> float:
        word, clause = self.tokens[number].word, self.tokens[number].clause
        weight = self.idf(word.exact) * (weights.PART if self._is_part(number) else 1)
        is_name = self.vietnamese and number and clause.text[word.start].isupper()
        return weight * weights.VIETNAMESE_NAME if is_name else weight

    def _is_part(self, number: int) -> bool:
        """Of an identifier that the collection has, or of a variant that is scored as a whole."""
        name = self.tokens[number].name
        in_whole = number in self._variants_at and any(one.kind in _WHOLES for one in self._variants_at[number])
        return in_whole or bool(name and self.statistics[name].documents)

    def _word_dismaxes(self, number: int) -> Iterator[DisMax]:
        one = self.tokens[number]
        word, weight = one.word, self._weights[number]
        synonyms = self._synonyms[number]
        others = tuple([Matcher(synonym.terms, weight * weights.SYNONYM) for synonym in synonyms]) if synonyms else ()
        if one.unspaced:
            matcher = Matcher((word.exact,), weight * weights.SINGLE_CHARACTER)
            yield DisMax(word.text, (matcher,), suffices=False, highlight_last=True)
            yield from [DisMax(f"{word.text} (synonyms)", others)] * bool(others)
            return
        typed_share = weights.TYPED_WORD / len(self.counted) if word.term == word.exact else 0.0
        matchers = (Matcher((word.exact,), weight, False, word.suffix, typed_share), *others)
        if number in self._variants_at:
            if self._indivisible(number):
                yield DisMax(word.text, matchers, share=weight, suffices=False, highlight_last=True)
                yield from [DisMax(f"{word.text} (synonyms)", others)] * bool(others)
                return
            matchers = (*matchers, *self._variant_matchers(number, weight))
        yield DisMax(word.text, matchers, weight)
        if word.term != word.exact:
            yield DisMax(
                fold(word.text),
                (Matcher((word.term,), self.idf(word.term) * weights.OTHER_ACCENTS),),
                highlight_last=True,
            )
        is_unknown = word.subwords and self._documents and not self.statistics[word.term].documents
        # Hits for the letters of vie6t5 would keep its correction from being used.
        if is_unknown and not (self._any_vietnamese and from_vni(word.text)):
            yield from (
                DisMax(subword, (Matcher((subword,), self.idf(subword) * weights.SUBWORD),))
                for subword in word.subwords
            )

    def has_synonyms(self, clause: Clause) -> bool:
        """Or another spelling that is known. That of one part, as p.y is of py_oject's, does not make it right."""
        first = self._first_tokens[clause.start]
        numbers = range(first, first + len(clause.analysis.words))
        return any(self._synonyms[number] for number in numbers) or all(map(self._has_known_variant, numbers))

    def _clause_dismaxes(self, clause: Clause) -> Iterator[DisMax]:
        words, first = clause.analysis.words, self._first_tokens[clause.start]
        for compound in clause.analysis.compounds:
            weight = self.idf(compound.term)
            if not compound.text:
                yield DisMax(compound.term, (Matcher((compound.term,), weight),), share=weight)
            elif not all(self._indivisible(first + compound.first + n) for n in range(compound.size)):
                is_name = not compound.term.isalnum()
                share = weight if is_name and self.statistics[compound.term].documents else 0.0
                weight *= weights.COMPOUND if is_name else weights.HYPHENATED
                yield DisMax(compound.text, (Matcher((compound.term,), weight),), share)
        if "://" in clause.text:
            weight = weights.ADDRESS * sum(self.idf(word.exact) for word in words)
            yield DisMax("address", (Matcher((address_term(clause.text),), weight),))
        if clause.phrase and len(words) > 1:
            weight = weights.PHRASE * sum(self.idf(word.exact) for word in words)
            yield DisMax(f'"{clause.text}"', tuple(Matcher(terms, weight) for terms in self._phrases(clause)))

    def _prefix_dismax(self, clause: Clause) -> DisMax:
        """Every completion weighs the same, or the rarest would always lead."""
        completions = self._completions[clause.start]
        weight = self._idf(self._documents, max((word.documents for word in completions), default=0))
        terms = _expansions(clause, completions)
        return DisMax(clause.text, tuple(Matcher((term,), weight) for term in terms), share=weight)

    def pairs(self) -> tuple[Pair, ...]:
        if not self._has_window:
            return ()
        found: dict[Pair, None] = {}
        for left, right in pairwise(self.counted):
            first, second = self.tokens[left], self.tokens[right]
            alternatives = first.group == second.group and first.clause is not second.clause
            if not (alternatives or (first.unspaced and second.unspaced)):
                found[self._pair(left, right)] = None
        return tuple(sorted(found, key=lambda pair: -self.idf(pair.other))[:_MOST_PAIRS])

    def _pair(self, left: int, right: int) -> Pair:
        first, second = self.tokens[left].word, self.tokens[right].word
        description = f"{first.text} near {second.text}"
        first_idf, second_idf = self.idf(first.exact), self.idf(second.exact)
        weight = weights.VIETNAMESE_PAIR if self.vietnamese else min(weights.PAIR, first_idf + second_idf)
        weight *= weights.PART if self._is_part(left) and self._is_part(right) else 1
        if first_idf >= second_idf:
            return Pair(description, first.exact, second.exact, right - left, weight)
        return Pair(description, second.exact, first.exact, left - right, weight)

    def window(self) -> dict[str, float]:
        if not self._has_window:
            return {}
        factor = weights.VIETNAMESE_WINDOW if self.vietnamese else weights.WINDOW
        found = {self._typed[number]: weight * factor for number, weight in self._weights.items()}
        return dict(sorted(found.items(), key=itemgetter(1), reverse=True)[:_MOST_PAIRS])

    def required(self) -> tuple[tuple[Matcher, ...], ...]:
        if not (self._match_all or any(map(_IS_BINDING, self._clauses))):
            return ()
        required: list[tuple[Matcher, ...]] = []
        counted: dict[int, list[int]] = defaultdict(list)
        for number in self.counted:
            counted[self.tokens[number].clause.start].append(number)
        for group in self._query.groups:
            if any(clause.binding for clause in group) or (self._match_all and (len(group) > 1 or group[0].prefix)):
                required.append(tuple(matcher for clause in group for matcher in self._literal(clause)))
            elif self._match_all:
                required += self._each_word(group[0], counted[group[0].start])
        for variant in self._variants if self._match_all else ():
            if variant.kind is Kind.INDIVISIBLE and len(self._query.groups[self.tokens[variant.first].group]) == 1:
                overlapping = self._variant_matchers(variant.first, 0)
                synonyms = (Matcher(synonym.terms) for synonym in self._synonyms[variant.first])
                typed = Matcher(self._typed[variant.first : variant.first + variant.size])
                required.append((typed, *overlapping, *synonyms))
        return tuple(dict.fromkeys(required))

    def _each_word(self, clause: Clause, numbers: list[int]) -> Iterator[tuple[Matcher, ...]]:
        joined = [Matcher((compound.term,)) for compound in clause.analysis.compounds if compound.text][:1]
        for number in numbers:
            others = [Matcher(synonym.terms) for synonym in self._synonyms[number]]
            others += self._variant_matchers(number, 0)
            word = self.tokens[number].word
            yield (*(Matcher((term,)) for term in dict.fromkeys([word.exact, word.term])), *others, *joined)

    def excluded(self) -> tuple[Matcher, ...]:
        return tuple(matcher for clause in self._query.excluded for matcher in self._literal(clause))

    def _literal(self, clause: Clause) -> list[Matcher]:
        """The clause with just its words, in their order."""
        if clause.start in self._completions:
            return [
                Matcher((term,), 0, clause.title_only) for term in _expansions(clause, self._completions[clause.start])
            ]
        return [Matcher(terms, 0, clause.title_only) for terms in self._phrases(clause)]

    def _phrases(self, clause: Clause) -> list[Terms]:
        typed = tuple(word.exact for word in clause.analysis.words)
        if clause.start in self._excluded_variants:
            variants = [one for one in self._excluded_variants[clause.start] if self._is_likely(one, typed)]
        else:
            first = self._first_tokens[clause.start]
            own = {one: None for number in range(len(typed)) for one in self._variants_at.get(first + number, ())}
            variants = [replace(one, first=one.first - first) for one in own]
        return phrases_with(typed, variants)


def _repeated(dismax: DisMax, times: int, share: float) -> DisMax:
    if times == 1:
        return replace(dismax, share=share)
    matchers = tuple(replace(matcher, weight=matcher.weight * times) for matcher in dismax.matchers)
    return replace(dismax, matchers=matchers, share=share)


def _expansions(clause: Clause, completions: list[KnownWord]) -> list[str]:
    terms = []
    for text in [prefix_of(clause)[0], *(word.text for word in completions)]:
        words, compounds = analyse_text(text)
        terms += [compounds[0].term] if compounds else [word.exact for word in words[:1]]
    return list(dict.fromkeys(terms))
