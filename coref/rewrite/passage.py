"""The rewriter's view of a tagged document: a linked list of words per sentence, and mentions over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile

from coref.corpus.document import Document, Mention, Sentence
from coref.corpus.heads import find_head
from coref.corpus.offsets import TextOffsets, iter_surface_tokens
from coref.corpus.tags import WordTags
from coref.corpus.zeros import find_empty_node_head, find_sentence
from coref.rewrite.grammar import load_grammar
from coref.rewrite.quotations import RangeSet, find_quotations
from coref.text.language import Gender, Language, Number, normalise_case
from coref.text.markup import find_protected_ranges, strip_markup

BOUNDARY = "BOUNDARY"
"""The part of speech of the sentinel at each end of a sentence."""
NOUNS = frozenset({"NOUN", "PROPN"})
VERBS = frozenset({"VERB", "AUX"})

_GENDERS: frozendict[str, Gender] = frozendict(Masc="m", Fem="f")
_NUMBERS: frozendict[str, Number] = frozendict(Sing="s", Plur="p")
_BOUNDARY_TAGS, _NO_TAGS = WordTags(BOUNDARY), WordTags()


class WordNode:
    """A syntactic word. `token`, `start` and `end` describe its token, which a contraction's words share."""

    __slots__ = ("end", "form", "key", "next", "previous", "start", "tags", "token", "upos")

    def __init__(self, form: str, tags: WordTags, token: str, start: int, end: int) -> None:
        self.form, self.tags, self.token, self.start, self.end = form, tags, token, start, end
        self.upos = tags.upos
        self.key = normalise_case(form)
        self.previous = self.next = self

    @property
    def gender(self) -> Gender | None:
        return _GENDERS.get(self.tags.gender)

    @property
    def number(self) -> Number | None:
        return _NUMBERS.get(self.tags.number)

    @property
    def is_attached(self) -> bool:
        """Whether it is written in one token with the previous word."""
        return self.previous.start == self.start

    @property
    def is_finite(self) -> bool:
        return self.upos in VERBS and self.tags.verb_form == "Fin"

    @property
    def is_initial(self) -> bool:
        """Whether its position explains a capital letter: it starts a sentence, a quotation or a list item."""
        previous = self.previous
        return previous.upos == BOUNDARY or not (
            previous.form in (",", ";", "&", "/") or any(map(str.isalpha, previous.form))
        )

    @property
    def is_in_upper_case_text(self) -> bool:
        """Whether it and its nearest alphabetic neighbours are in upper case."""
        neighbours = (
            next((word for word in words if word.form[:1].isalpha() and word.start != self.start), None)
            for words in (self.iter_previous(), self.iter_next())
        )
        tokens = [word.token for word in neighbours if word]
        return self.token.isupper() and bool(tokens) and all(map(str.isupper, tokens))

    def iter_previous(self) -> Iterator[WordNode]:
        """Yield the preceding words of its sentence, the nearest first."""
        word = self
        while (word := word.previous).upos != BOUNDARY:
            yield word

    def iter_next(self) -> Iterator[WordNode]:
        """Yield the following words of its sentence."""
        word = self
        while (word := word.next).upos != BOUNDARY:
            yield word


@dataclass(slots=True, eq=False)
class MentionNode:
    """A mention of the entity with the id `entity`. A dropped subject has no `words`, and its verb as `head`."""

    entity: str
    words: list[WordNode]
    head: WordNode
    antecedents: list[tuple[MentionNode, float]] = field(default_factory=list, repr=False)
    """Earlier mentions of any entity, each with the probability that it is the antecedent."""

    @property
    def first(self) -> WordNode:
        return self.words[0] if self.words else self.head

    @property
    def last(self) -> WordNode:
        return self.words[-1] if self.words else self.head


class Passage:
    """The text, words and mentions of `document`."""

    def __init__(self, document: Document, language: Language, offsets: TextOffsets) -> None:
        self.language = language
        self.grammar = load_grammar(language)
        self.text = offsets.text
        protected_ranges = find_protected_ranges(self.text)
        self.protected_ranges = RangeSet(protected_ranges)
        self.quotations = find_quotations(self.text, protected_ranges)
        self.genitive_markers = {self.grammar.of, self.grammar.elided_forms.get(self.grammar.of)} - {"", None}
        self.has_speakers = any(sentence.speaker for sentence in document.sentences)
        self.words: dict[int, WordNode] = {}
        for sentence in document.sentences:
            self._add_sentence(document, sentence, offsets.offsets)
        self._correct_tags()
        self.mentions: list[MentionNode] = []
        """In text order, except that each follows all its antecedents."""
        self.entities: dict[str, list[MentionNode]] = {entity.id: [] for entity in document.entities}
        self._mentions_by_head: dict[tuple[int, bool], list[MentionNode]] = {}
        for entity, mention in sorted(document.iter_mentions(), key=lambda pair: (pair[1].start, -pair[1].end)):
            self._add_mention(document, entity.id, mention)

    def _add_sentence(self, document: Document, sentence: Sentence, offsets: Sequence[tuple[int, int]]) -> None:
        nodes = [WordNode("", _BOUNDARY_TAGS, "", -1, -1)]
        for token in iter_surface_tokens(document, sentence):
            start = offsets[token.start][0]
            end = max(start + len(token.form), offsets[token.end - 1][1])  # `dar-lhe-ei` ends after its clitic
            for index in range(token.start, token.end):
                if not (word := document.words[index]).empty:
                    self.words[index] = node = WordNode(word.form, word.tags or _NO_TAGS, token.form, start, end)
                    nodes.append(node)
        nodes.append(WordNode("", _BOUNDARY_TAGS, "", -1, -1))
        for first, second in pairwise(nodes):
            first.next, second.previous = second, first

    def _correct_tags(self) -> None:
        """Correct two frequent tagging errors: an article as a pronoun, and a sentence-initial noun as a name."""
        common_nouns = {word.key for word in self.words.values() if word.upos == "NOUN" and word.form.islower()}
        articles = set(self.grammar.articles.values())
        for word in self.words.values():
            if word.upos == "PRON" and word.key in articles and word.next.upos in NOUNS:
                is_enclitic = word.is_attached and word.previous.upos != "ADP"
                word.upos = "PRON" if is_enclitic else "DET"
            elif word.upos == "PROPN" and word.is_initial and word.next.upos != "PROPN":
                is_modified = word.next.form.islower() and word.next.tags.deprel == "amod"
                word.upos = "NOUN" if is_modified or word.key in common_nouns else "PROPN"

    def _add_mention(self, document: Document, entity: str, mention: Mention) -> None:
        if words := [self.words[index] for index in mention.indices if index in self.words]:
            head_index = find_head(document, mention, self.language)
            node = MentionNode(entity, words, self.words.get(head_index, words[0]))
        else:
            head_index = mention.start
            verb = find_empty_node_head(document, find_sentence(document, head_index), head_index)
            if verb is None:
                return
            node = MentionNode(entity, [], self.words[verb])
        if words and (subject := find_copula_subject(node.head)) and subject not in words:
            # A predicate corefers with its subject, which a model does not always label.
            antecedent = self._find_mention((subject.start, False), entity) or self._add_subject(subject, entity)
            node.antecedents.append((antecedent, 1.0))
        elif mention.antecedents:
            links = ((self._find_antecedent(index, entity), probability) for index, probability in mention.antecedents)
            node.antecedents += ((antecedent, probability) for antecedent, probability in links if antecedent)
        elif earlier := self.entities[entity]:  # labels that no model predicted
            node.antecedents.append((earlier[-1], 1.0 if mention.confidence is None else mention.confidence))
        self._register_mention(node, self._get_head_key(head_index))

    def _add_subject(self, head: WordNode, entity: str) -> MentionNode:
        modifiers = takewhile(lambda word: word.upos not in (*VERBS, "PUNCT"), head.iter_next())
        node = MentionNode(entity, [head, *modifiers], head)
        self._register_mention(node, (head.start, False))
        return node

    def _register_mention(self, node: MentionNode, head_key: tuple[int, bool]) -> None:
        self.mentions.append(node)
        self.entities[node.entity].append(node)
        self._mentions_by_head.setdefault(head_key, []).append(node)

    def _find_mention(self, head_key: tuple[int, bool], entity: str) -> MentionNode | None:
        """Return a mention added so far with that head, preferably one of `entity`."""
        candidates = self._mentions_by_head.get(head_key, [])
        return max(candidates, key=lambda mention: mention.entity == entity, default=None)

    def _find_antecedent(self, head_index: int, entity: str) -> MentionNode | None:
        """Return the mention with the head `head_index` or, if that is an unlabelled predicate, its subject's."""
        if mention := self._find_mention(self._get_head_key(head_index), entity):
            return mention
        subject = find_copula_subject(self.words[head_index]) if head_index in self.words else None
        return self._find_mention((subject.start, False), entity) if subject else None

    def _get_head_key(self, index: int) -> tuple[int, bool]:
        """Identify a head by its token, since a mention may have been narrowed from a verb to its clitic."""
        word = self.words.get(index)
        return (word.start, False) if word else (index, True)

    def join_words(self, words: Sequence[WordNode]) -> str:
        """Return the text of `words` on one line, without markup. A space replaces any words skipped between them."""
        ranges = [[words[0].start, words[0].end]]
        for previous, word in pairwise(words):
            if previous.next is word:
                ranges[-1][1] = word.end
            else:
                ranges.append([word.start, word.end])
        return " ".join(strip_markup(self.text, start, end, self.language) for start, end in ranges)


def find_copula_subject(predicate: WordNode) -> WordNode | None:
    """Return the head of the subject that the noun `predicate` describes, in an affirmative clause with a copula."""
    if predicate.upos not in NOUNS or predicate.tags.deprel in ("nsubj", "nmod", "obl"):
        return None
    words = dropwhile(lambda word: word.upos in ("DET", "ADJ"), predicate.iter_previous())
    copula = next(words, predicate)
    if (
        predicate.upos == "PROPN"
        or not copula.is_finite
        or copula.tags.deprel != "cop"
        or copula.previous.upos == "ADV"
    ):
        return None
    clause = takewhile(lambda word: not word.is_finite and word.upos != "SCONJ", words)
    subject = next((word for word in clause if word.tags.deprel == "nsubj"), None)
    return subject if subject and subject.upos in (*NOUNS, "PRON") and subject.tags.pron_type != "Dem" else None


def list_words(first: WordNode, last: WordNode) -> list[WordNode]:
    """Return the words from `first` to `last` inclusive, which must be in one sentence and in that order."""
    words = [first]
    while words[-1] is not last:
        words.append(words[-1].next)
    return words
