"""The sequence of steps that projects a document's mentions onto its translation."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from augment.projection.agreement import iter_antecedents
from augment.projection.explicit_pronouns import insert_overt_pronoun, is_sampled
from augment.projection.fuzzy import project_by_fuzzy_match
from augment.projection.links import MAX_ALIGNED_WORDS, WordAlignment, build_word_alignment, link_clitics
from augment.projection.pronouns import fix_pronoun_gender, restore_clitic
from augment.projection.source import SourceMention, SourceSentence
from augment.projection.spans import is_single_pronoun, project_by_alignment
from augment.projection.target import TargetSentence
from augment.projection.zeros import project_omitted_subject, project_zero
from augment.translators.base import Translation
from coref.text.language import Language

NOT_TRANSLATED = "its sentence was not translated"
TOO_LONG = "its sentence is too long to align"
UNLINKED_ZERO = "a zero cannot be searched for"
LOW_CONFIDENCE = "its confidence is below the minimum"


@dataclass(frozen=True)
class Method:
    """Whether mentions are projected through word links, and whether the remaining ones are found by fuzzy search."""

    uses_links: bool
    uses_search: bool


METHODS = frozendict(auto=Method(True, True), links=Method(True, False), fuzzy=Method(False, True))

type Aligner = Callable[[Sequence[tuple[Sequence[str], Sequence[str]]]], list[WordAlignment]]
"""Returns a word alignment for each pair of source words and target words."""


class AlignedSentence(NamedTuple):
    """A translated sentence, and its word alignment if projection needs and has one."""

    target: TargetSentence
    alignment: WordAlignment | None


@dataclass(frozen=True)
class Projector:
    """Projects in two passes. Between them, the caller translates the mentions that `list_search_queries` returns."""

    language: Language
    method: Method
    aligner: Aligner
    min_confidence: float = 0.0
    spell_out: float = 0.0

    def project_linked_mentions(
        self, sources: Sequence[SourceSentence], translations: Sequence[Translation]
    ) -> list[AlignedSentence]:
        """Return a sentence for each of `sources` and `translations`, with the overt mentions that word links place."""
        targets = [
            TargetSentence(source, self.language, translation.text)
            for source, translation in zip(sources, translations, strict=True)
        ]
        sentences = list(map(AlignedSentence, targets, self._align_words(targets, translations), strict=True))
        for target, alignment in sentences:
            if alignment:
                link_clitics(alignment, target)
                target.source_indices = [indices[0] if indices else None for indices in alignment.sources]
            for mention in target.source.mentions:
                if not target.tokens:
                    target.drop_mention(mention, NOT_TRANSLATED)
                elif alignment and mention.is_overt and mention not in target.drop_reasons:
                    project_by_alignment(target, alignment, mention)
        return sentences

    def list_search_queries(self, target: TargetSentence) -> dict[SourceMention, str]:
        """Return the source text of each mention of `target` that the fuzzy search needs translated separately."""
        if not self.method.uses_search or not target.tokens:
            return {}
        source = target.source
        mentions = [
            mention for mention in target.list_unplaced_mentions() if mention.is_overt and not mention.drop_reason
        ]
        if self.method.uses_links:  # a search for an omitted pronoun would match an article
            mentions = [mention for mention in mentions if not is_single_pronoun(source, mention)]
        return {mention: source.detokenize_mention(mention) for mention in mentions}

    def project_remaining_mentions(
        self, document_id: str, sentences: Sequence[AlignedSentence], query_translations: Mapping[str, Translation]
    ) -> None:
        """Place or drop each remaining mention in the `sentences` of the document `document_id`, and fix its pronouns.

        `query_translations` maps the texts from `list_search_queries` to their translations.
        """
        for target, alignment in sentences:
            translations = {
                mention: query_translations[query].text if query in query_translations else ""
                for mention, query in self.list_search_queries(target).items()
            }
            project_by_fuzzy_match(target, alignment, translations)
            _project_omitted_mentions(target, alignment)
        self._rewrite_pronouns(document_id, [sentence.target for sentence in sentences])

    def _align_words(
        self, targets: Sequence[TargetSentence], translations: Sequence[Translation]
    ) -> list[WordAlignment | None]:
        """Align each sentence that has mentions, from the translator's links if it gave any, else with `aligner`."""
        alignments: list[WordAlignment | None] = [None] * len(targets)
        unlinked_indices = []
        for index, (target, translation) in enumerate(zip(targets, translations, strict=True)):
            if self.method.uses_links and target.tokens and target.source.words and target.source.mentions:
                if translation.links:
                    alignments[index] = build_word_alignment(target, translation.links)
                elif max(len(target.words), len(target.source.words)) <= MAX_ALIGNED_WORDS:
                    unlinked_indices.append(index)
                else:
                    for mention in target.source.mentions:
                        target.drop_mention(mention, TOO_LONG)
        pairs = [(targets[index].source.words, targets[index].words) for index in unlinked_indices]
        for index, alignment in zip(unlinked_indices, self.aligner(pairs) if pairs else [], strict=True):
            alignments[index] = alignment
        return alignments

    def _rewrite_pronouns(self, document_id: str, targets: Sequence[TargetSentence]) -> None:
        """Drop the mentions below `min_confidence`, then make each chain's pronouns agree and apply `spell_out`."""
        chains: dict[int, list[tuple[TargetSentence, SourceMention]]] = defaultdict(list)
        for target in targets:
            for mention, placement in sorted(target.list_placements(), key=lambda pair: pair[0].original.start):
                if placement.confidence < self.min_confidence:
                    target.drop_mention(mention, LOW_CONFIDENCE)
                else:
                    chains[id(mention.entity)].append((target, mention))
        for chain in chains.values():
            for target, mention, antecedent in iter_antecedents(chain):
                fix_pronoun_gender(target, mention, antecedent)
                if is_sampled(document_id, mention, self.spell_out):
                    insert_overt_pronoun(target, mention, antecedent)


def _project_omitted_mentions(target: TargetSentence, alignment: WordAlignment | None) -> None:
    """Place the mentions that have no word in `target`: zeros, and pronouns that the translator omitted."""
    mentions = target.list_unplaced_mentions()
    for mention in mentions:
        if mention.is_overt:
            if alignment:
                project_omitted_subject(target, alignment, mention)
        elif alignment and mention not in target.drop_reasons:
            project_zero(target, alignment, mention)
        else:
            target.drop_reasons.setdefault(mention, UNLINKED_ZERO)
    for mention in mentions:  # last, because inserting a word invalidates `alignment`
        restore_clitic(target, mention)
