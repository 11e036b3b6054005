"""How many mentions `augment translate` keeps, and how accurately it projects them.

python benchmarks/projection.py kept|marking|given|round-trip|sample [--part dev|test|train] [--vectors ALIGNED]

kept        the fraction of mentions that each method keeps, in each direction
marking     the sentences whose translation equals that of the plain `apertium` command
given       the spans that the word aligner finds in Apertium's plain output, against those from Apertium's links
round-trip  the spans that are unchanged after translation from Spanish to Portuguese and back
sample      200 random mentions with their source, as `auto` and `fuzzy` project them, for review
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from augment import Counts, Engine, Settings
from augment.engine import resolve_direction
from augment.projection.source import SourceMention, build_source_sentences
from augment.projection.target import Placement, TargetSentence
from augment.translators.apertium import Apertium
from augment.translators.precomputed import PrecomputedTranslations
from coref.corpus.formats import read_corpus
from coref.text.language import load_language

DATA = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
FORWARD = Settings("es", "pt")
SAMPLE_SIZE = 200
CONTEXT_WORDS = 3

type Outcome = tuple[TargetSentence, SourceMention, Placement | None]


@dataclass(frozen=True)
class Inputs:
    spanish: Path
    portuguese: Path
    vectors: str | None


def project_corpus(
    corpus: Path, settings: Settings, translations: PrecomputedTranslations | None = None
) -> list[TargetSentence]:
    with Engine(settings, translations) as engine:
        return [*result.sentences for result in engine.translate(read_corpus(corpus))]


def list_outcomes(targets: Sequence[TargetSentence]) -> list[Outcome]:
    return [
        (target, mention, target.placements.get(mention)) for target in targets for mention in target.source.mentions
    ]


def read_sentences(corpus: Path) -> list[str]:
    language = load_language("es")
    return [source.text for document in read_corpus(corpus) for source in build_source_sentences(document, language)]


def run_plain_apertium(texts: Sequence[str]) -> list[str]:
    """Return the `apertium` command's translations of `texts`, without word-bound blanks."""
    stream = "".join(re.sub(r"[\[\]\\/@<>^${}]", r"\\\g<0>", text) + "\n\0" for text in texts)
    command = ["apertium", "-z", "-f", "none", "-u", "es-pt_BR"]
    output = subprocess.run(command, input=stream, capture_output=True, encoding="utf-8", check=True).stdout
    return [" ".join(re.sub(r"\\(.)", r"\1", line).split()) for line in output.split("\0")[: len(texts)]]


def print_rate(name: str, successes: Sequence[bool]) -> None:
    print(f"{name:52} {sum(successes):7,} of {len(successes):7,}  {sum(successes) / len(successes):7.2%}", flush=True)


def get_span(item: SourceMention | Placement | None) -> tuple[int, int] | None:
    """Return the start and end of `item`; for a zero, its verb's index twice."""
    if item is None:
        return None
    return (item.start, item.end) if item.is_overt else (item.head, item.head)


def measure_kept(inputs: Inputs) -> None:
    runs = [(inputs.spanish, FORWARD), (inputs.portuguese, Settings("pt", "es"))]
    runs += [(corpus, replace(settings, method="fuzzy")) for corpus, settings in runs]
    runs += [(inputs.spanish, Settings("es", target)) for target in ("pt-PT", "ca", "gl", "it")]
    if inputs.vectors:
        runs.append((inputs.spanish, replace(FORWARD, translator="lexicon", vectors=inputs.vectors)))
    for corpus, settings in runs:
        targets = project_corpus(corpus, settings)
        name = f"{settings.source} to {settings.target}, {settings.translator}, {settings.method}"
        outcomes = list_outcomes(targets)
        print_rate(f"{name}: overt", [bool(placement) for _, mention, placement in outcomes if mention.is_overt])
        print_rate(f"{name}: all", [bool(placement) for _, _, placement in outcomes])
        counts = Counts()
        counts.add_document(targets)
        print(f"    {counts.as_dict()}")


def measure_marking(inputs: Inputs) -> None:
    texts = read_sentences(inputs.spanish)
    with closing(Apertium(resolve_direction("es", "pt"))) as translator:
        (marked,) = translator.translate(list(dict.fromkeys(texts)))
    pairs = zip(texts, run_plain_apertium(texts), strict=True)
    print_rate(
        "sentences unchanged by marking", [" ".join(marked[text].text.split()) == plain for text, plain in pairs]
    )


def measure_precomputed(inputs: Inputs) -> None:
    linked = list_outcomes(project_corpus(inputs.spanish, FORWARD))
    with tempfile.TemporaryDirectory() as directory:
        lines, path = run_plain_apertium(read_sentences(inputs.spanish)), Path(directory, "translations.txt")
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        for vectors in dict.fromkeys([None, inputs.vectors]):
            translations = PrecomputedTranslations(path, len(lines))
            aligned = list_outcomes(project_corpus(inputs.spanish, replace(FORWARD, vectors=vectors), translations))
            pairs = zip(linked, aligned, strict=True)
            matches = [get_span(expected) == get_span(actual) for (*_, expected), (*_, actual) in pairs if expected]
            print_rate(f"spans equal to the links', {'with' if vectors else 'without'} vectors", matches)


def measure_round_trip(inputs: Inputs) -> None:
    matches = []
    with Engine(FORWARD) as forward_engine, Engine(Settings("pt", "es")) as backward_engine:
        forward = list(forward_engine.translate(read_corpus(inputs.spanish)))
        backward = backward_engine.translate(result.document for result in forward)
        pairs = zip([*result.sentences for result in forward], [*result.sentences for result in backward], strict=True)
        for first, second in pairs:
            if first.source.words == second.words:
                spans = {(mention.entity.id, get_span(placement)) for mention, placement in second.placements.items()}
                matches += [(mention.entity.id, get_span(mention)) in spans for mention in first.source.mentions]
    print_rate("spans unchanged, where the words are", matches)


def print_sample(inputs: Inputs) -> None:
    runs = (project_corpus(inputs.spanish, replace(FORWARD, method=method)) for method in ("auto", "fuzzy"))
    pairs = [(auto, fuzzy) for auto, fuzzy in zip(*map(list_outcomes, runs), strict=True) if auto[2]]
    for number, (auto, fuzzy) in enumerate(random.Random(0).sample(pairs, SAMPLE_SIZE), 1):
        (target, mention, placement), (fuzzy_target, _, fuzzy_placement) = auto, fuzzy
        print(number, format_span(target.source.words, mention))
        print("  auto:", format_span(target.words, placement))
        is_same = get_span(fuzzy_placement) == get_span(placement)
        print("  fuzzy:", "the same" if is_same else format_span(fuzzy_target.words, fuzzy_placement))


def format_span(words: Sequence[str], span: SourceMention | Placement | None) -> str:
    """Return `span` in brackets among its neighbouring `words`, with a star on its head or, for a zero, its verb."""
    if span is None:
        return "dropped"
    return " ".join(
        "[" * (index == span.start)
        + "] " * (index == span.start == span.end)
        + words[index]
        + "*" * (index == span.head)
        + "]" * (span.start <= index == span.end - 1)
        for index in range(
            max(0, span.start - CONTEXT_WORDS), min(len(words), max(span.end, span.head) + CONTEXT_WORDS)
        )
    )


def main() -> None:
    topics = {
        "kept": measure_kept,
        "marking": measure_marking,
        "given": measure_precomputed,
        "round-trip": measure_round_trip,
        "sample": print_sample,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="+", choices=topics)
    parser.add_argument("--part", default="test")
    parser.add_argument("--vectors")
    options = parser.parse_args()
    part = options.part
    inputs = Inputs(DATA / "ancora-es" / f"{part}.conllu", DATA / "corref-pt" / f"{part}.conll", options.vectors)
    for topic in options.topics:
        topics[topic](inputs)


if __name__ == "__main__":
    main()
