"""The accuracy loss of approximate search: python benchmarks/alignment_search.py ALIGNED DICTIONARY

For the dictionary's source words and for a sample of all words, compares the stored best translation with the one
that an exact search of the same vectors gives.
"""

import sys

import numpy as np

from xlembed import load
from xlembed.csls import CANDIDATE_COUNT, score_candidates
from xlembed.dictionary import read_dictionary
from xlembed.presets import Settings
from xlembed.search.neighbours import NeighbourSearch
from xlembed.search.worker import WorkerProcess

SAMPLE_SIZE = 500


def compare_with_exact_search(directory: str, dictionary: str) -> None:
    alignment = load(directory)
    settings = Settings(**alignment.record["settings"])
    source, target = alignment.source.vectors, alignment.target.vectors
    gold = {*map(tuple, read_dictionary(dictionary).find_rows(source, target).tolist())}
    dictionary_rows = sorted({row for row, _ in gold})
    rows = np.array([*dictionary_rows, *np.random.default_rng(0).choice(len(source), SAMPLE_SIZE, replace=False)])
    with WorkerProcess() as worker:
        search = NeighbourSearch(worker, exact=True)
        neighbours = search(source.matrix[rows], target.matrix, CANDIDATE_COUNT)
        candidates, candidate_indices = np.unique(neighbours.rows, return_inverse=True)
        hubness = search(target.matrix[candidates], source.matrix, settings.neighbours).cosines.mean(axis=1)
    words = [source.words[row] for row in rows]
    scores = score_candidates(
        words, target.words, neighbours, (alignment.source.hubness[rows], hubness[candidate_indices]), settings
    )
    exact, stored = neighbours.rows[np.arange(len(rows)), scores.argmax(axis=1)], alignment.source.translations[rows, 0]
    for name, best in (("exact", exact), ("stored", stored)):
        print(
            f"P@1, {name}: {np.mean([pair in gold for pair in zip(dictionary_rows, best.tolist(), strict=False)]):.2%}"
        )
    agreement = exact == stored
    in_dictionary, in_sample = agreement[:-SAMPLE_SIZE].mean(), agreement[-SAMPLE_SIZE:].mean()
    print(f"same translation: {in_dictionary:.2%} of dictionary words, {in_sample:.2%} of the sample")


if __name__ == "__main__":
    compare_with_exact_search(*sys.argv[1:])
