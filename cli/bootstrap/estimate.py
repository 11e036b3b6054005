"""Estimates of the time that pipeline steps take on two CPU cores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coref.corpus.converting import parse_part
from coref.corpus.formats import read_corpus
from coref.training.config import load_config

from ..pipeline.runner import StepResult
from ..pipeline.stages import StepOptions
from ..pipeline.steps import Step
from .recipe import ModelSpeed, Speeds


@dataclass(frozen=True)
class StepEstimate:
    """The expected duration of one step."""

    id: str
    is_up_to_date: bool
    seconds: float | None
    """None for a translator of unknown speed."""


def estimate_steps(
    statuses: Sequence[StepResult], model_speed: ModelSpeed, speeds: Speeds, word_counts: Mapping[Path, float]
) -> list[StepEstimate]:
    """Return an estimate for each of `statuses`, which are in execution order.

    It follows the steps' own settings, so it reflects an edited pipeline. `word_counts` gives the inputs whose size is
    already known; the others are read.
    """
    estimator = _Estimator(model_speed, speeds, dict(word_counts))
    estimates = []
    for status in statuses:
        seconds, is_up_to_date = estimator.estimate_seconds(status.step), status.status == "up to date"
        total_seconds = None if seconds is None else speeds.startup_seconds + seconds
        estimates.append(StepEstimate(status.step.id, is_up_to_date, 0 if is_up_to_date else total_seconds))
    return estimates


def format_estimates(estimates: Sequence[StepEstimate]) -> str:
    """Return one line for each of `estimates`, and one for their total."""
    width = max(len(estimate.id) for estimate in estimates)
    lines = [
        f"{estimate.id:<{width}}  {'up to date' if estimate.is_up_to_date else _format_duration(estimate.seconds):>10}"
        for estimate in estimates
    ]
    total = _format_duration(sum(estimate.seconds or 0 for estimate in estimates))
    if any(estimate.seconds is None for estimate in estimates):
        total += " plus translation"
    return "\n".join([*lines, f"Estimated time on two CPU cores: {total}"])


def _format_duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@dataclass
class _Estimator:
    """Propagates `word_counts` from the inputs of each step to its output."""

    model_speed: ModelSpeed
    speeds: Speeds
    word_counts: dict[Path, float]

    def estimate_seconds(self, step: Step) -> float | None:
        options = step.options
        if step.stage.trains_model:
            return self._estimate_training(options)
        match step.stage.name:
            case "align":
                return self.speeds.align_seconds
            case "convert":
                word_count = self._count_words([(options["language"], options["source"])], options)
                first, last, part_count = parse_part(options["part"] or "1/1")
                self.word_counts[step.output] = word_count * (last - first + 1) / part_count
                return word_count / self.speeds.read_words_per_second
            case "translate":
                self.word_counts[step.output] = self._count_words([(options["source"], options["corpus"])], options)
                speed = self.speeds.translate_words_per_second.get(options["translator"])
                return self.word_counts[step.output] / speed if speed else None
            case "predict":
                corpora = [(options["lang"], path) for path in options["inputs"]]
                self.word_counts[step.output] = self._count_words(corpora, options)
                return self.word_counts[step.output] / self.model_speed.predict
        return 0

    def _estimate_training(self, options: StepOptions) -> float:
        limit = options.get("max_words") or float("inf")
        text_words = min(limit, self._count_words(options.get("text", ()), options, limit))
        train_words = text_words + self._count_words([*options["train"], *options["pretrain"]], options)
        config = load_config(options["preset"], options["config"], {}, {})
        phases = config.plan_phases(bool(options["pretrain"]), options["init"] is not None, config.network.finetune)
        epoch_count = sum(phase.epochs for phase in phases)
        predicted_words = text_words + (epoch_count + 2) * self._count_words(options["dev"], options)
        return epoch_count * train_words / self.model_speed.train + predicted_words / self.model_speed.predict

    def _count_words(
        self, corpora: Iterable[tuple[str | None, Path]], options: StepOptions, limit: float = float("inf")
    ) -> float:
        """Return the words in `corpora`, reading each of unknown size no further than `limit` words."""
        total = 0.0
        for language, path in corpora:
            if path in self.word_counts:
                total += self.word_counts[path]
                continue
            for document in read_corpus(
                path, options["format"], options["encoding"], language, options.get("text_field")
            ):
                if (total := total + len(document.words)) >= limit:
                    break
        return total
