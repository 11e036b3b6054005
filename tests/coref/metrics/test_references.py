"""Parity with the two reference scorers: on their test cases, and on random clusterings if a checkout is set."""

import csv
import os
import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest

from coref.corpus.document import Document, Entity, Sentence, Word
from coref.corpus.formats import write_corpus
from coref.corpus.spans import create_mention, sort_entities
from coref.metrics.scoring import score_files

DOCUMENT_COUNT = int(os.environ.get("XLCOREF_PARITY_DOCUMENTS", 60))


def test_reference_scorer_cases(data):
    cases = data / "scorer-cases"
    with (cases / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 1344
    for (key, response, match, zeros, singletons), group in groupby(rows, lambda row: tuple(row.values())[:5]):
        options = {"format": "conll"} if key.startswith("conll/") else {"format": "conllu", "zeros": zeros}
        scores = score_files(cases / key, cases / response, match=match, singletons=singletons == "yes", **options)
        for row in group:
            actual = scores.metrics[row["metric"]]
            expected = 100 * float(row["recall"]), 100 * float(row["precision"])
            assert (actual.recall, actual.precision) == pytest.approx(expected, abs=1e-4), row


def get_checkout(variable):
    if variable not in os.environ:
        pytest.skip(f"set {variable} to a checkout of that scorer")
    return Path(os.environ[variable])


def generate_document(rng, id, corefud, duplicates):
    """Return three six-word sentences, with mentions dense enough that two samples often match partially."""
    document, entities, used_mentions = (
        Document(id),
        [Entity(f"{id}e{index}") for index in range(rng.randint(1, 6))],
        [],
    )
    for _ in range(3):
        start = len(document.words)
        for _ in range(6):
            if corefud and rng.random() < 0.15:
                document.words.append(Word("_", deps=f"{rng.randint(1, 3)}:{rng.choice('ab')}", empty=True))
            document.words.append(Word("w"))
        end = len(document.words)
        document.sentences.append(Sentence(start, end))
        for _ in range(rng.randint(0, 6)):
            first = rng.randrange(start, end)
            words = list(range(first, min(first + rng.choice([1, 1, 2, 3]), end)))
            mention = create_mention(words[::2] if corefud and len(words) == 3 and rng.random() < 0.3 else words)
            if duplicates or mention not in used_mentions:
                used_mentions.append(mention)
                head = rng.choice(mention.indices) if corefud else None
                rng.choice(entities).mentions.append(replace(mention, head=head))
    document.entities = sort_entities(entities)
    return document


def generate_files(directory, suffix, seed, count, duplicates):
    rng, paths = random.Random(seed), [directory / f"{name}.{suffix}" for name in ("gold", "predicted")]
    for path in paths:
        write_corpus(
            [generate_document(rng, f"d{index}", suffix == "conllu", duplicates) for index in range(count)], path
        )
    return paths


def run_command(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("match", "singletons", "zeros", "duplicates"),
    [
        ("head", False, "dependency", False),
        ("head", True, "position", True),
        ("partial", True, "dependency", False),
        ("partial", False, "position", False),
        ("exact", True, "dependency", True),
    ],
)
def test_random_clusterings_match_the_corefud_scorer(tmp_path, match, singletons, zeros, duplicates):
    script = get_checkout("COREFUD_SCORER") / "corefud-scorer.py"
    paths = generate_files(tmp_path, "conllu", match + zeros, DOCUMENT_COUNT, duplicates)
    options = ["-a", match, "-z", {"dependency": "dependent", "position": "linear"}[zeros], *["-s"] * singletons]
    output = run_command(
        sys.executable, script, *paths, *options, "-m", "muc", "bcub", "ceafe", "ceafm", "lea", "blanc"
    )
    reference_scores = re.findall(r"(\w+)\nRecall: (\S+)\s+Precision: (\S+)\s+F1: (\S+)", output)
    metrics = score_files(*paths, match=match, singletons=singletons, zeros=zeros).metrics
    assert len(reference_scores) == 6
    for name, *values in reference_scores:
        actual = [metrics[name].recall, metrics[name].precision, metrics[name].f1]
        assert actual == pytest.approx(list(map(float, values)), abs=0.0051), name


@pytest.mark.parametrize(
    ("seed", "count", "duplicates"), [(0, DOCUMENT_COUNT, False), *((seed, 6, True) for seed in range(4))]
)
def test_random_clusterings_match_the_conll_scorer(tmp_path, seed, count, duplicates):
    script = get_checkout("CONLL_SCORER") / "scorer.pl"
    paths = generate_files(tmp_path, "conll", seed, count, duplicates)  # it rejects over ten duplicate mentions
    metrics = score_files(*paths).metrics
    for name in ("muc", "bcub", "ceafe", "ceafm", "blanc"):
        output = run_command("perl", script, name, *paths, "none")
        totals = re.findall(r"Recall: \((\S+) / (\S+)\).*Precision: \((\S+) / (\S+)\)", output)
        for metric, counts in (("mentions", totals[0]), (name, totals[-1])):
            recall_numerator, gold, precision_numerator, predicted = map(float, counts)
            expected = 100 * recall_numerator / gold, 100 * precision_numerator / predicted
            assert (metrics[metric].recall, metrics[metric].precision) == pytest.approx(expected), metric
