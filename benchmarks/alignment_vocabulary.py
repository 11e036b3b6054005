"""Extend a real vector file to 200,000 words: python benchmarks/alignment_vocabulary.py REAL.vec OUT.vec SEED

The real words come first. Each added word simulates a rare inflection of a real one: it has that word's stem with
a random suffix, and that word's vector blended with a second word's and with noise that has the language's covariance.
"""

import sys
from pathlib import Path

import numpy as np

from xlembed.vectors import read_vectors

WORD_COUNT = 200_000
LETTERS = list("aeiosnrltd")


def extend_vocabulary(real_path: str, output: str, seed: int) -> None:
    real, rng = read_vectors(real_path), np.random.default_rng(seed)
    words, stems = dict.fromkeys(real.words), []
    while len(words) < WORD_COUNT:
        stem = rng.integers(len(real))
        word = real.words[stem][:-2] + "".join(rng.choice(LETTERS, 5))
        if word not in words:
            words[word] = None
            stems.append(stem)
    mean = real.matrix.mean(axis=0)
    centre_rows = (real.matrix - mean) / np.linalg.norm(real.matrix - mean, axis=1, keepdims=True)
    noise = rng.standard_normal((len(stems), real.dimension)) @ np.linalg.cholesky(np.cov(centre_rows.T)).T
    blend = centre_rows[stems] + 0.6 * centre_rows[rng.integers(len(real), size=len(stems))] + 0.9 * noise
    median_norm = np.median(np.linalg.norm(real.matrix - mean, axis=1))
    added = mean + blend * median_norm / np.linalg.norm(blend, axis=1, keepdims=True)
    row_format = "%.4f " * real.dimension
    with Path(output).open("w", encoding="utf-8") as file:
        file.write(f"{WORD_COUNT} {real.dimension}\n")
        for word, row in zip(words, np.vstack([real.matrix, added]), strict=True):
            file.write(f"{word} {row_format % tuple(row.tolist())}\n")


if __name__ == "__main__":
    extend_vocabulary(sys.argv[1], sys.argv[2], int(sys.argv[3]))
