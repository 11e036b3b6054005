"""Per-mention error analysis of a prediction."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from coref.corpus.document import Document, Mention
from coref.corpus.heads import find_head
from coref.metrics.matching import Matching, ScoredMention
from coref.text.language import Language

type Verdict = Literal["right", "missed", "extra", "wrong link", "no link"]

VERDICT_DESCRIPTIONS: dict[Verdict, str] = {
    "right": "detected, and linked to a preceding mention of its gold entity if one was detected",
    "missed": "a gold mention that no prediction matches",
    "extra": "a prediction that matches no gold mention",
    "wrong link": "detected, but linked only to preceding mentions of other gold entities",
    "no link": "detected, but starts a new entity although a gold antecedent was detected",
}
MENTION_TYPES = ("proper", "nominal", "list", "pronoun", "zero", "untagged")


@dataclass(frozen=True, slots=True)
class MentionDiagnosis:
    """The verdict on one mention, with the indices of the gold and predicted entities that contain it."""

    verdict: Verdict
    span: ScoredMention
    """The gold mention, or the predicted one if it is extra."""
    gold_entity: int | None
    predicted_entity: int | None
    linked_to: ScoredMention | None = None
    """For a wrong link, the nearest preceding mention of its predicted entity."""
    antecedent: ScoredMention | None = None
    """The nearest preceding mention of its gold entity."""


def diagnose_mentions(matching: Matching) -> Iterator[MentionDiagnosis]:
    """Yield a diagnosis for each gold mention of `matching` in text order, then for each unmatched prediction."""
    gold, predicted = (
        {span: index for index, entity in enumerate(side) for span in entity}
        for side in (matching.gold, matching.predicted)
    )
    twins = dict(matching.pairs)
    last_in_gold: dict[int, ScoredMention] = {}
    last_in_predicted: dict[int, ScoredMention] = {}
    detected_entities: set[int] = set()
    seen_entity_pairs: set[tuple[int, int]] = set()
    for span in sorted(gold, key=lambda span: (span.positions[0], -span.positions[-1])):
        entity = gold[span]
        antecedent, last_in_gold[entity] = last_in_gold.get(entity), span
        if span not in twins:
            yield MentionDiagnosis("missed", span, entity, None, antecedent=antecedent)
            continue
        predicted_entity = predicted[twins[span]]
        if (entity, predicted_entity) in seen_entity_pairs or (
            entity not in detected_entities and predicted_entity not in last_in_predicted
        ):
            yield MentionDiagnosis("right", span, entity, predicted_entity, antecedent=antecedent)
        else:
            linked_to = last_in_predicted.get(predicted_entity)
            yield MentionDiagnosis(
                "wrong link" if linked_to else "no link", span, entity, predicted_entity, linked_to, antecedent
            )
        detected_entities.add(entity)
        seen_entity_pairs.add((entity, predicted_entity))
        last_in_predicted[predicted_entity] = span
    matched = set(twins.values())
    yield from (
        MentionDiagnosis("extra", span, None, predicted_entity)
        for span, predicted_entity in predicted.items()
        if span not in matched
    )


def classify_mention(document: Document, mention: Mention, language: Language | None) -> str:
    """Return the type of `mention` in `document`, one of `MENTION_TYPES`.

    It comes from the rules of `language` if that is set, or else from UD, PALAVRAS or Penn Treebank tags.
    """
    head = find_head(document, mention, language)
    if document.words[head].empty:
        return "zero"
    words = [document.words[index] for index in mention.indices if not document.words[index].empty]
    if language is not None:
        return language.get_mention_type([word.form for word in words])
    has_head = mention.head is not None or document.words[head].head != "_"
    tags = [
        (word.xpos if word.upos == "_" else word.upos).lower()
        for word in ([document.words[head]] if has_head else words)
    ]
    if set(tags) == {"_"}:
        return "untagged"
    for tag in tags:
        if tag.startswith(("prop", "nnp")):
            return "proper"
        if tag in ("noun", "n", "nn", "nns"):
            return "nominal"
    return "pronoun" if tags[0].startswith(("pron", "det", "prp", "art", "dt", "wp")) else "nominal"
