"""Pronoun resolution accuracy, and the precision and recall of `resolved()`, on labelled Portuguese text.

    python benchmarks/pronouns.py                                  the default model on $XLCOREF_DATA/real-pronouns/
    python benchmarks/pronouns.py --model fast --model model/      with each model's paired difference from the first
    python benchmarks/pronouns.py labelled.jsonl --sweep --errors
    python benchmarks/pronouns.py --calibrate                      precision by confidence, and fitted Platt scaling
    python benchmarks/pronouns.py --joined                         also all the documents as one text

Each input line is a document: `text`, `lang`, and `entities`, a list of lists of `[start, end]` character offsets.
Only third-person pronouns whose gold entity has a nominal mention are scored, so annotation styles do not matter.

    linked      the predicted entity's nearest nominal mention that the corpus labels is in the pronoun's gold entity
    precision   the fraction of the edits of those pronouns whose name comes from the gold entity
    recall      those correct edits, as a fraction of the pronouns

A predicted mention also belongs to the gold entity if it repeats one of that entity's keywords. Grammar and edits
of unlabelled words are not scored. Intervals are 95% percentile bootstrap intervals over documents.
"""

import argparse
import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from coref import Resolver
from coref.inference.result import Result
from coref.resolver import DEFAULT_MODEL
from coref.rewrite.confidence import CALIBRATION_INTERCEPT, CALIBRATION_SLOPE
from coref.rewrite.edits import DEFAULT_CONFIDENCE, Edit

PRONOUN = re.compile(
    r"""(?ix) (?:(?:[dn]?[oa]s?|aos?|às?|pel[oa]s?)\ )? ([dn]?el[ea]s?|seus?|suas?|lhes?|l?[oa]s?)
    | \w+-(lhes?|[ln]?[oa]s?)"""
)
FUNCTION_WORD = re.compile(
    r"""(?ix) [dn]?([oa]s?|u(m|ns|mas?)|el[ea]s?|(es[st]|aquel)[ea]s?|is[st]o|aquilo) | aos?|às?|pel[oa]s?|de|em
    | seus?|suas?|lhes?|l[oa]s?|se|si|que|quem|qual|quais|cuj[oa]s?|onde
    | eu|me|mim|nós|meus?|minhas?|noss[oa]s?|vocês?|sr|sra|dr"""
)
METRICS = frozendict(linked=("linked", "pronouns"), precision=("correct", "edits"), recall=("correct", "pronouns"))
MIN_OVERLAP = 0.5
RESAMPLE_COUNT = 2000
SWEPT_CONFIDENCES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)
CALIBRATION_BINS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 1.0)

type Counts = Counter[str]


class GoldMention(NamedTuple):
    start: int
    end: int
    entity: int


class GoldDocument:
    """One labelled record of an input file."""

    def __init__(self, record: dict[str, Any], source: str) -> None:
        self.text: str = record["text"]
        self.lang: str = record["lang"]
        self.source = source
        self.mentions = [
            GoldMention(start, end, entity) for entity, spans in enumerate(record["entities"]) for start, end in spans
        ]
        self.nominals = {
            mention: offset for mention in self.mentions if (offset := self.find_content_word(*mention[:2])) is not None
        }
        self.keywords: dict[int, set[str]] = {}
        for start, end, entity in self.nominals:
            self.keywords.setdefault(entity, set()).update(self.get_keywords(start, end))

    def find_content_word(self, start: int, end: int) -> int | None:
        """Return the offset of a span's first content word; None for a pronoun or a dropped subject."""
        if PRONOUN.fullmatch(self.text[start:end]):
            return None
        words = re.finditer(r"\w+", self.text[start:end])
        return next((start + word.start() for word in words if not FUNCTION_WORD.fullmatch(word[0])), None)

    def get_keywords(self, start: int, end: int) -> set[str]:
        """Return a span's first content word, and its last word if that ends a proper name."""
        offset = self.find_content_word(start, end)
        words = [] if offset is None else re.findall(r"\w+", self.text[offset:end])
        ends_with_name = len(words) > 1 and words[-1].istitle() and words[-2].istitle()
        return {word.lower() for word in words[:1] + words[-1:] * ends_with_name}

    def identify_entity(self, start: int, end: int, expected: int) -> int | None:
        """Return the gold entity of a predicted span: `expected` on a shared keyword, else the best overlap's."""
        if self.get_keywords(start, end) & self.keywords[expected]:
            return expected
        offset, best_overlap, best_entity = self.find_content_word(start, end), MIN_OVERLAP, None
        for gold, gold_offset in self.nominals.items():
            overlap = (min(end, gold.end) - max(start, gold.start)) / (max(end, gold.end) - min(start, gold.start))
            if (overlap := overlap + (offset == gold_offset)) >= best_overlap:
                best_overlap, best_entity = overlap, gold.entity
        return best_entity

    def iter_pronouns(self) -> Iterator[tuple[int, int]]:
        """Yield the offset of each scored pronoun's last character, with its entity."""
        for start, end, entity in self.mentions:
            if entity in self.keywords and (match := PRONOUN.fullmatch(self.text[start:end])):
                yield start + match.end(match.lastindex or 0) - 1, entity


def read_documents(paths: Sequence[Path]) -> list[GoldDocument]:
    return [
        GoldDocument(json.loads(line), path.stem)
        for path in paths
        for line in path.read_text(encoding="utf-8").split("\n")
        if line
    ]


def is_linked(gold: GoldDocument, result: Result, offset: int, expected: int) -> bool:
    """Whether the nearest labelled nominal mention in the entity of the pronoun at `offset` is in `expected`."""
    for entity in result.entities:
        nominals = [
            mention for mention in entity.mentions if gold.find_content_word(mention.start, mention.end) is not None
        ]
        if any(mention.start <= offset < mention.end and mention not in nominals for mention in entity.mentions):
            nominals.sort(key=lambda mention: (mention.start > offset, abs(mention.start - offset)))
            entities = (gold.identify_entity(mention.start, mention.end, expected) for mention in nominals)
            return next((entity for entity in entities if entity is not None), None) == expected
    return False


def judge_edits(gold: GoldDocument, result: Result, confidence: float) -> Iterator[tuple[Edit, bool]]:
    """Yield each edit of a scored pronoun, and whether its name comes from the gold entity."""
    edits = result.edits(confidence=confidence)
    for offset, entity in gold.iter_pronouns():
        for edit in edits:
            if edit.mention[0] <= offset < edit.mention[1]:
                yield edit, gold.identify_entity(*edit.source, entity) == entity


def count_outcomes(gold: GoldDocument, result: Result, confidence: float | None) -> Counts:
    """Count one document's pronouns, links and, unless `confidence` is None, edits."""
    links = [is_linked(gold, result, offset, entity) for offset, entity in gold.iter_pronouns()]
    edits = [] if confidence is None else [correct for _, correct in judge_edits(gold, result, confidence)]
    return Counter(pronouns=len(links), linked=sum(links), edits=len(edits), correct=sum(edits))


def resample_metric(counts: Sequence[Counts], metric: str) -> NDArray[np.float64]:
    """Return `metric` in percent on the documents themselves, then on each resample. The seed is fixed."""
    table = np.array([[document[key] for key in METRICS[metric]] for document in counts])
    samples = np.random.default_rng(0).integers(len(table), size=(RESAMPLE_COUNT, len(table)))
    totals = np.vstack([table.sum(axis=0), table[samples].sum(axis=1)])
    return np.asarray(100 * totals[:, 0] / totals[:, 1].clip(min=1))


def print_row(label: str, counts: Sequence[Counts], baseline: Sequence[Counts] = ()) -> None:
    """Print each metric with its interval; with `baseline`, the paired difference from it."""
    cells = []
    for metric in METRICS:
        values = resample_metric(counts, metric) - (resample_metric(baseline, metric) if baseline else 0)
        low, high = np.percentile(values[1:], (2.5, 97.5))
        cells.append(f"{values[0]:5.1f} ({low:3.0f} to {high:3.0f})")
    total = sum(counts, Counter())
    print(f"{label:32} {total['pronouns']:8} {total['edits']:6}", *cells, sep="  ")


def print_errors(gold: GoldDocument, result: Result, confidence: float) -> None:
    for edit, correct in judge_edits(gold, result, confidence):
        if not correct:
            context = gold.text[max(edit.start - 120, 0) : edit.end + 30]
            print(f"    {context!r}: {edit.original} -> {edit.replacement} ({edit.confidence:.2f})")


def print_calibration(pairs: Sequence[tuple[GoldDocument, Result]]) -> None:
    """Print the precision in each confidence bin, and the maximum-likelihood constants of `rewrite/confidence.py`."""
    judged = [(edit.confidence, correct) for pair in pairs for edit, correct in judge_edits(*pair, confidence=0)]
    confidences, labels = np.array(judged).T
    bin_indices = np.digitize(confidences, CALIBRATION_BINS[1:-1])
    for index in np.unique(bin_indices):
        in_bin = bin_indices == index
        print(
            f"  confidence {CALIBRATION_BINS[index]} to {CALIBRATION_BINS[index + 1]}: {in_bin.sum()} edits,",
            f"mean {confidences[in_bin].mean():.1%}, correct {labels[in_bin].mean():.1%}",
        )
    log_odds = (logit(confidences.clip(0.001, 0.999)) - CALIBRATION_INTERCEPT) / CALIBRATION_SLOPE
    signs = 2 * labels - 1
    slope, intercept = minimize(lambda x: -log_expit(signs * (x[0] * log_odds + x[1])).sum(), (1, 0)).x
    print(f"  fitted slope {slope:.2f}, intercept {intercept:.2f}")


def print_joined(resolver: Resolver, pairs: Sequence[tuple[GoldDocument, Result]], confidence: float) -> None:
    """Resolve all the documents as one text, and print its edit count and CPU times."""
    start_time = time.process_time()
    result = resolver("\n\n".join(gold.text for gold, _ in pairs), pairs[0][0].lang)
    prediction_time = time.process_time() - start_time
    joined_count = len(result.edits(confidence=confidence))
    rewriting_time = time.process_time() - start_time - prediction_time
    separate_count = sum(len(result.edits(confidence=confidence)) for _, result in pairs)
    print(f"  edits: {joined_count} in one text, {separate_count} in separate documents")
    print(f"  CPU time: prediction {prediction_time:.2f} s, rewriting {rewriting_time:.2f} s")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE.jsonl")
    parser.add_argument("--model", action="append", help="a shipped model or a model directory; may be repeated")
    parser.add_argument("--confidence", type=float, default=DEFAULT_CONFIDENCE)
    parser.add_argument("--links-only", action="store_true", help="do not compute edits")
    parser.add_argument("--sweep", action="store_true", help="also score other confidence thresholds")
    parser.add_argument("--errors", action="store_true", help="print each incorrect edit")
    parser.add_argument("--calibrate", action="store_true", help="compare confidence with precision")
    parser.add_argument("--joined", action="store_true", help="also resolve all the documents as one text")
    arguments = parser.parse_args()
    if not arguments.paths and (data_directory := os.environ.get("XLCOREF_DATA")):
        arguments.paths = sorted(Path(data_directory, "real-pronouns").glob("*.jsonl"))
    if not arguments.paths:
        parser.error("pass labelled files, or set XLCOREF_DATA to the directory that holds real-pronouns/")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    documents = read_documents(arguments.paths)
    confidence = None if arguments.links_only else arguments.confidence
    print(f"{'':32} {'pronouns':>8} {'edits':>6}", *(f"{f'{metric}, %':18}" for metric in METRICS), sep="  ")
    baseline: list[Counts] = []
    for model in arguments.model or [DEFAULT_MODEL]:
        resolver = Resolver.load(model)
        pairs = [(gold, resolver(gold.text, gold.lang)) for gold in documents]
        counts = [count_outcomes(*pair, confidence) for pair in pairs]
        print_row(model, counts)
        for source in dict.fromkeys(gold.source for gold in documents):
            print_row(
                f"  {source}", [row for gold, row in zip(documents, counts, strict=True) if gold.source == source]
            )
        if baseline:
            print_row("  difference from the first model", counts, baseline)
        baseline = baseline or counts
        for threshold in SWEPT_CONFIDENCES if arguments.sweep else ():
            print_row(f"  confidence {threshold}", [count_outcomes(*pair, threshold) for pair in pairs])
        for pair in pairs if arguments.errors else ():
            print_errors(*pair, arguments.confidence)
        if arguments.calibrate:
            print_calibration(pairs)
        if arguments.joined:
            print_joined(resolver, pairs, arguments.confidence)


if __name__ == "__main__":
    main()
