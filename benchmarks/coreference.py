"""Coreference scores, with 95% bootstrap intervals over documents, and the cost of a long document.

    python benchmarks/coreference.py corref MODEL...                Corref-PT: gold mentions, and tokens only
    python benchmarks/coreference.py corref MODEL... --against M... the gain over other models, as a mean of seeds
    python benchmarks/coreference.py ancora MODEL...                AnCora: empty nodes provided, and tokens only
    python benchmarks/coreference.py catalan MODEL... --split dev   Catalan AnCora from tokens only
    python benchmarks/coreference.py tags MODEL                     tagging accuracy on Bosque dev
    python benchmarks/coreference.py length MODEL                   time and memory as a document grows

The files in pipelines/ train the models that docs/results.md and docs/models.md report.
"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import torch

from coref.corpus.document import Document, Sentence
from coref.corpus.formats import read_corpus
from coref.corpus.plain import strip_annotations
from coref.corpus.view import build_view
from coref.inference.options import PredictionOptions
from coref.inference.predictor import Predictor
from coref.metrics.scores import Scores
from coref.metrics.scoring import Settings, compare, score
from coref.metrics.significance import pool_scores
from coref.models.modules.tagger import NO_TAG, TAG_VALUES, encode_gold_tags
from coref.models.settings import MentionSource

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("XLCOREF_DATA", ROOT.parent / "shared" / "data"))
NEW_STORIES = set((ROOT / "pipelines" / "corref-pt-new-stories.txt").read_text().split())


@dataclass(frozen=True)
class Condition:
    name: str
    mentions: MentionSource
    prepare_input: Callable[[Document], Document]
    scoring: Settings
    heads_only: bool = False


def remove_trees(document: Document) -> Document:
    return replace(document, words=[replace(word, head="_", deprel="_") for word in document.words])


CONLL, COREFUD = Settings.official("conll"), Settings.official("conllu")
PARTIAL = replace(COREFUD, match="partial")
TOKENS_ONLY = Condition("tokens only, head match", "predicted", strip_annotations, COREFUD)
CORPORA = {
    "corref": (
        "pt",
        "corref-pt/{}.conll",
        [
            Condition("gold mentions", "gold", replace, CONLL),
            Condition("tokens only", "predicted", strip_annotations, CONLL),
        ],
    ),
    "ancora": (
        "es",
        "ancora-es/{}.conllu",
        [
            TOKENS_ONLY,
            Condition("empty nodes and trees provided, partial match", "predicted", replace, PARTIAL, heads_only=True),
            Condition("empty nodes provided, partial match", "predicted", remove_trees, PARTIAL, heads_only=True),
            replace(TOKENS_ONLY, name="the first, with singletons", scoring=replace(COREFUD, singletons=True)),
        ],
    ),
    "catalan": ("ca", "ancora-ca/{}.conllu", [TOKENS_ONLY]),
}


def score_model(model: str, lang: str, gold: list[Document], condition: Condition) -> Scores | None:
    """Return None if `model` cannot run under `condition`. A language that it does not know is predicted zero-shot."""
    predictor = Predictor.load(model)
    if condition.mentions == "predicted" and predictor.metadata.mentions != "predicted":
        return None
    style = gold[0].style if gold[0].style in predictor.styles else predictor.metadata.default_style
    options = PredictionOptions(predictor.get_language(lang), condition.mentions, style, condition.heads_only)
    predictions = predictor.predict_all(((condition.prepare_input(document), options) for document in gold), True)
    return score(gold, [document for document, _ in predictions], condition.scoring)


def format_conll(scores: Scores) -> str:
    low, high = scores.interval()
    return f"{scores.conll:.1f} ({low:.1f} to {high:.1f})"


def benchmark_scores(options: argparse.Namespace) -> None:
    lang, pattern, conditions = CORPORA[options.topic]
    gold = list(read_corpus(DATA / pattern.format(options.split)))
    for condition in conditions[: options.conditions]:
        runs = {}
        for model in options.models + options.against:
            if scores := score_model(model, lang, gold, condition):
                runs[model] = scores
                new = replace(scores, documents=tuple(item for item in scores.documents if item.id in NEW_STORIES))
                suffix = f"; new stories {format_conll(new)}" if new.documents else ""
                print(f"{condition.name}, {model}: {format_conll(scores)}{suffix}", flush=True)
        if options.against:
            systems, baselines = ([runs[model] for model in group] for group in (options.models, options.against))
            means = [fmean(run.conll for run in group) for group in (systems, baselines)]
            low, high = compare(pool_scores(systems), pool_scores(baselines)).interval
            print(f"{condition.name}: {means[0]:.1f} against {means[1]:.1f},", end=" ")
            print(f"a gain of {means[0] - means[1]:+.1f} ({low:+.1f} to {high:+.1f})")


def benchmark_tags(options: argparse.Namespace) -> None:
    predictor = Predictor.load(options.models[0])
    language, gold_rows, predicted_rows = predictor.get_language("pt"), [], []
    for document in islice(read_corpus(DATA / "treebanks" / "pt_bosque.dev.conllu"), options.documents):
        gold_rows.append(encode_gold_tags(build_view(document, language)))
        prepared = predictor.prepare_document(strip_annotations(document), predictor.resolve_options(language))
        if (tags := predictor.score_inputs([prepared])[0].tags) is None:
            raise SystemExit(f"{options.models[0]} has no tagger")
        predicted_rows.append(tags)
    for name, gold, predicted in zip(TAG_VALUES, torch.cat(gold_rows).T, torch.cat(predicted_rows).T, strict=True):
        has_value = (gold != NO_TAG) & (gold != 0)
        print(f"{name}: {100 * (gold == predicted)[has_value].float().mean():.1f}% of {has_value.sum():,} words")


def benchmark_length(options: argparse.Namespace) -> None:
    predictor = Predictor.load(options.models[0])
    documents = list(read_corpus(DATA / "corref-pt" / "train.conll"))
    sentences = cycle(item.words[sentence.start : sentence.end] for item in documents for sentence in item.sentences)
    predictor(strip_annotations(documents[0]), "pt")
    book = Document("book")
    for word_count in options.words:
        while len(book.words) < word_count:
            words = next(sentences)
            book.sentences.append(Sentence(len(book.words), len(book.words) + len(words)))
            book.words += words
        start_time = time.perf_counter()
        predictor(book, "pt")
        seconds, peak = time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{len(book.words):,} words: {seconds:.1f} s, {len(book.words) / seconds:,.0f} a second, {peak:,} MB")


def main() -> None:
    topics = dict.fromkeys(CORPORA, benchmark_scores) | {"tags": benchmark_tags, "length": benchmark_length}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topic", choices=topics)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--against", nargs="+", default=[])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--conditions", type=int, help="score only this many of the corpus's conditions")
    parser.add_argument("--documents", type=int, help="the maximum number of documents to tag")
    parser.add_argument("--words", type=int, nargs="+", default=[12_500, 25_000, 50_000, 100_000])
    options = parser.parse_args()
    topics[options.topic](options)


if __name__ == "__main__":
    main()
