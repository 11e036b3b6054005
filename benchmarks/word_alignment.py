"""The word aligner on XL-WA, beside a position-only baseline and SimAlign.

OMP_NUM_THREADS=1 python benchmarks/word_alignment.py ALIGNED [--encoder NAME] [--simalign DIR] [--tune]

The first 50 pairs are for `--tune`, which prints weights for augment/word_alignment.py; the rest give the scores.
DIR contains the `simalign` package, which is run with each of its two models' defaults.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from augment.engine import resolve_direction
from augment.pairs import Link, read_pairs, score_links
from augment.word_alignment import (
    FEATURE_NAMES,
    SentencePair,
    Weights,
    WordAligner,
    compute_link_probabilities,
    select_links,
)

DATA = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
TUNING_PAIR_COUNT = 50
REGULARISATION = 0.0005
"""The strength of the L2 penalty towards `INITIAL_WEIGHTS`, since there are few pairs to fit."""
INITIAL_WEIGHTS = Weights(-3, 4, 1, 1, -2, 3, 1, 1, 6, -1, -2, -1.5, -4, 0.3)
SIMALIGN_MODELS = ("google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base")

type Aligner = Callable[[Sequence[SentencePair]], Sequence[Sequence[Link]]]


def align_by_position(pairs: Sequence[SentencePair]) -> list[list[Link]]:
    """Link each source word to the target word at the same relative position."""
    return [
        [(index, int((index + 0.5) * len(target) / len(source))) for index in range(len(source))]
        for source, target in pairs
    ]


def tune_weights(aligner: WordAligner, pairs: Sequence[SentencePair], references: Sequence[Sequence[Link]]) -> Weights:
    """Return the weights with the best expected F1 on `pairs` and `references`, and the threshold with the best F1."""
    features = aligner.compute_features(pairs)
    start = np.array(astuple(INITIAL_WEIGHTS), float)

    def compute_loss(values: np.ndarray) -> float:
        matrices = compute_link_probabilities(features, Weights(*values.tolist()))
        soft = [
            1 / (1 + np.exp(-12 * (matrix.astype(float) - INITIAL_WEIGHTS.threshold))) * (matrix > 0.01)
            for matrix in matrices
        ]
        correct = sum(matrix[*np.transpose(links)].sum() for matrix, links in zip(soft, references, strict=True))
        f1 = 2 * correct / (sum(matrix.sum() for matrix in soft) + sum(map(len, references)))
        return float(REGULARISATION * np.square(values - start).sum() - f1)

    fitted = minimize(compute_loss, start, method="L-BFGS-B", options={"eps": 0.01, "maxiter": 25}).x
    unused = {
        name: 0 for index, name in enumerate(FEATURE_NAMES) if not any(matrix[index].any() for matrix in features)
    }
    weights = replace(Weights(*fitted.round(1).tolist()), **unused)
    matrices = compute_link_probabilities(features, weights)

    def compute_f1(threshold: float) -> float:
        return score_links([select_links(matrix, threshold) for matrix in matrices], references)["f1"]

    weights = replace(weights, threshold=max((step / 20 for step in range(2, 12)), key=compute_f1))
    print(f"Weights{astuple(weights)}  # F1 {compute_f1(weights.threshold):.1f}")
    return weights


def load_simalign(directory: str, model: str) -> dict[str, Aligner]:
    """Return the three methods of SimAlign for `model`. The last two reuse embeddings, so their speed is inflated."""
    sys.path.append(directory)
    from simalign import SentenceAligner  # type: ignore[import-not-found]

    peer = SentenceAligner(model=model)
    uncached = peer.embed_loader.get_embed_list
    embed = cache(lambda pair: uncached(list(map(list, pair))))
    peer.embed_loader.get_embed_list = lambda pair: embed(tuple(map(tuple, pair)))

    def align(method: str, pairs: Sequence[SentencePair]) -> list[list[Link]]:
        peer.matching_methods = [method]
        return [peer.get_word_aligns(list(source), list(target))[method] for source, target in pairs]

    return {f"SimAlign {method}, {model}": partial(align, method) for method in ("inter", "itermax", "mwmf")}


def measure_aligner(
    name: str, align: Aligner, pairs: Sequence[SentencePair], references: Sequence[Sequence[Link]]
) -> None:
    align(pairs[:4])  # loads the model
    start = time.process_time()
    links = align(pairs[TUNING_PAIR_COUNT:])
    seconds = time.process_time() - start
    scores = "  ".join(
        f"{key} {value:.1f}" for key, value in score_links(links, references[TUNING_PAIR_COUNT:]).items()
    )
    print(f"{name:66} {scores}  {len(links) / seconds:8.1f} pairs a CPU second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("aligned")
    parser.add_argument("--encoder")
    parser.add_argument("--simalign")
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    pairs, references = read_pairs(DATA / "word-alignment" / "xlwa.es-pt.tsv")
    if not options.tune:
        measure_aligner("position only", align_by_position, pairs, references)
    for encoder in dict.fromkeys([None, options.encoder]):
        for vectors in (None, options.aligned):
            aligner = WordAligner(resolve_direction("es", "pt", vectors), encoder)
            if options.tune:
                tune_weights(aligner, pairs[:TUNING_PAIR_COUNT], references[:TUNING_PAIR_COUNT])
            else:
                name = ", ".join(filter(None, ["spelling and position", vectors and "vectors", encoder]))
                measure_aligner(name, aligner.predict_links, pairs, references)
    for model in SIMALIGN_MODELS if options.simalign else ():
        for name, align in load_simalign(options.simalign, model).items():
            measure_aligner(name, align, pairs, references)


if __name__ == "__main__":
    main()
