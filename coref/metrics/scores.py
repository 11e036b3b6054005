"""Corpus scores, stored as per-document counts so that they can be resampled."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self
lazy from importlib.metadata import version

from coref.metrics.measures import CONLL_METRICS, MetricCounts
from coref.metrics.settings import Settings
from coref.metrics.significance import SAMPLE_COUNT, compute_interval

METRICS = (*CONLL_METRICS, "ceafm", "lea", "blanc", "mentions")


@dataclass(frozen=True, slots=True)
class Score:
    """Precision, recall and F1 of one metric, in percent."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def from_counts(cls, counts: MetricCounts) -> Self:
        """Return the score of `counts`. A zero denominator gives 0."""
        recall, precision = (
            100 * numerator / denominator if denominator else 0.0 for numerator, denominator in (counts[:2], counts[2:])
        )
        return cls(precision, recall, 2 * precision * recall / (precision + recall) if precision + recall else 0.0)


@dataclass(frozen=True, slots=True)
class DocumentCounts:
    """One document's counts, by measure name."""

    id: str
    counts: dict[str, MetricCounts]


@dataclass(frozen=True)
class Scores:
    """All metrics of one prediction, and the settings that produced them."""

    settings: Settings
    documents: tuple[DocumentCounts, ...]

    @cached_property
    def metrics(self) -> dict[str, Score]:
        """The score of each name in `METRICS`."""
        return {
            name: self._compute_blanc() if name == "blanc" else Score.from_counts(self._sum_counts(name))
            for name in METRICS
        }

    @property
    def conll(self) -> float:
        """CoNLL F1 in percent: the mean F1 of MUC, B³ and CEAF-e."""
        return sum(self.metrics[name].f1 for name in CONLL_METRICS) / len(CONLL_METRICS)

    @property
    def signature(self) -> str:
        """The settings and the xlcoref version, to report beside a score."""
        return f"{self.settings}; xlcoref {version('xlcoref')}"

    def interval(self, level: float = 0.95, samples: int = SAMPLE_COUNT, seed: int = 0) -> tuple[float, float]:
        """Return the bootstrap interval of CoNLL F1 at `level`, from `samples` resamples of documents and `seed`."""
        return compute_interval(self, level, samples, seed)

    def as_dict(self) -> dict[str, Any]:
        """Return the scores as a JSON-serialisable dictionary."""
        metrics = {name: asdict(score) for name, score in self.metrics.items()}
        context = {"documents": len(self.documents), "settings": asdict(self.settings), "version": version("xlcoref")}
        return {"conll": self.conll, **metrics, **context}

    def _sum_counts(self, name: str) -> MetricCounts:
        return MetricCounts(*(sum(document.counts[name][index] for document in self.documents) for index in range(4)))

    def _compute_blanc(self) -> Score:
        """Return the mean of the link and non-link scores, omitting a component that has no pairs."""
        components = [
            Score.from_counts(counts)
            for counts in map(self._sum_counts, ("links", "non_links"))
            if counts.recall_denominator or (counts.precision_denominator and self.settings.reference == "corefud")
        ] or [Score(0.0, 0.0, 0.0)]
        return Score(
            *(
                sum(getattr(component, name) for component in components) / len(components)
                for name in Score.__match_args__
            )
        )
