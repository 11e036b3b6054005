"""Scoring a model on its dev corpora, and tuning the decoder's thresholds on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from coref.corpus.document import Document
from coref.corpus.plain import strip_annotations
from coref.inference.options import PredictionOptions
from coref.inference.predictor import Predictor, PreparedDocument
from coref.inference.scored_document import ScoredDocument
from coref.metrics.scoring import Settings, score
from coref.models.decoder import Thresholds
from coref.models.packing import group_by_words
from coref.models.serialization import TunedThresholds
from coref.models.settings import MentionSource
from coref.training.data import Corpus

LINK_BIASES = (0.0, 0.5, -0.5, 1.0, 1.5)
MIN_MENTION_PROBABILITIES = (0.0, 0.3, 0.4, 0.5)
SINGLETON_LINK_BIASES = (0.0, 2.0, 4.0, 8.0)
MIN_TUNING_MENTIONS = 300
"""Thresholds tuned on fewer dev mentions would fit noise."""


@dataclass(frozen=True)
class DevSet:
    """The documents of one dev corpus that are predicted in one style."""

    options: PredictionOptions
    settings: Settings
    gold: list[Document]
    inputs: list[PreparedDocument]

    def compute_conll(self, documents: Sequence[ScoredDocument], thresholds: Thresholds) -> float:
        """Return the CoNLL F1 of the scored `documents` when decoded with `thresholds`."""
        predicted = [document.decode(thresholds) for document in documents]
        return score(self.gold, predicted, self.settings, language=self.options.language).conll


class DevEvaluator:
    """Dev `corpora` under one source of `mentions`. A model that detects mentions reads tokens only."""

    def __init__(self, predictor: Predictor, corpora: Sequence[Corpus], mentions: MentionSource) -> None:
        self.predictor, self.mentions, self.is_provided = predictor, mentions, mentions != "predicted"
        self.dev_sets = [*self._split_by_style(corpus) for corpus in corpora]

    def compute_dev_score(self) -> float | None:
        """Return the mean CoNLL F1 of the dev sets with the model's thresholds, or None if there are none."""
        scores = [
            dev_set.compute_conll(
                self._score_documents(dev_set), self.predictor.get_thresholds(dev_set.options.style, self.is_provided)
            )
            for dev_set in self.dev_sets
        ]
        return fmean(scores) if scores else None

    def tune_thresholds(self) -> Iterator[TunedThresholds]:
        """Yield the best thresholds for each style that has enough dev mentions."""
        for style in dict.fromkeys(dev_set.options.style for dev_set in self.dev_sets):
            dev_sets = [dev_set for dev_set in self.dev_sets if dev_set.options.style == style]
            mention_count = sum(1 for dev_set in dev_sets for gold in dev_set.gold for _ in gold.iter_mentions())
            if mention_count >= MIN_TUNING_MENTIONS:
                yield TunedThresholds(style, self.is_provided, self._search_thresholds(dev_sets))

    def _search_thresholds(self, dev_sets: list[DevSet]) -> Thresholds:
        scored = [(dev_set, self._score_documents(dev_set)) for dev_set in dev_sets]

        def compute_mean_conll(thresholds: Thresholds) -> float:
            return fmean(dev_set.compute_conll(documents, thresholds) for dev_set, documents in scored)

        best = Thresholds()
        if self.mentions == "gold":
            best = max((Thresholds(lone=bias) for bias in SINGLETON_LINK_BIASES), key=compute_mean_conll)
        elif self.mentions == "predicted" and dev_sets[0].settings.match == "exact":
            best = max((Thresholds(exact=minimum) for minimum in MIN_MENTION_PROBABILITIES), key=compute_mean_conll)
        return max((replace(best, link=bias) for bias in LINK_BIASES), key=compute_mean_conll)

    def _score_documents(self, dev_set: DevSet) -> list[ScoredDocument]:
        self.predictor.network.eval()
        packs = group_by_words(dev_set.inputs, lambda prepared: len(prepared[0]), self.predictor.pack_words)
        return [output.scored for pack in packs for output in self.predictor.score_inputs(pack)]

    def _split_by_style(self, corpus: Corpus) -> Iterator[DevSet]:
        documents_by_style = defaultdict(list)
        for document in corpus.documents:
            is_known = document.style in self.predictor.styles
            documents_by_style[document.style if is_known else self.predictor.metadata.default_style].append(document)
        for style, documents in documents_by_style.items():
            options = PredictionOptions(corpus.language, self.mentions, style)
            pairs = [
                (gold, self.predictor.prepare_document(gold if self.is_provided else strip_annotations(gold), options))
                for gold in documents
            ]
            if pairs := [(gold, prepared) for gold, prepared in pairs if len(prepared[0])]:
                settings = Settings.official(corpus.format)
                yield DevSet(options, settings, [gold for gold, _ in pairs], [prepared for _, prepared in pairs])
