"""Benchmarks of the resolver on raw text.

    python benchmarks/resolver.py raw      CoNLL F1 from raw text and from corpus tokens
    python benchmarks/resolver.py speed    throughput, cold-start latency, and time relative to the encoder alone
    python benchmarks/resolver.py book     one document of 100,000 words
    python benchmarks/resolver.py memory   peak memory while resolving 3,000 short documents
    python benchmarks/resolver.py text     the tokeniser alone, which needs no model

Throughput counts whitespace-separated words, on detokenised Corref-PT dev.
"""

import argparse
import fileinput
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import accumulate, cycle, islice, product
from pathlib import Path

lazy import torch

from coref import Resolver
from coref.corpus.document import Document
from coref.corpus.formats import read_corpus
from coref.corpus.offsets import get_sentence_text
from coref.corpus.plain import strip_annotations
from coref.corpus.raw_text import read_raw
from coref.corpus.view import build_view
from coref.metrics.scoring import Settings, score
from coref.resolver import DEFAULT_MODEL
from coref.text.joining import join, text_of
from coref.text.language import load_language
from coref.text.normalise import normalise
from coref.text.tokenizer import split_sentences, tokenize
lazy from coref.encoders.words import StaticEncoder

DATA = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
SPANISH, PORTUGUESE = load_language("es"), load_language("pt")
EXAMPLE = "A Maria comprou um carro. Ela adora dirigi-lo."
BOOK_WORDS = 100_000
MEMORY_DOCUMENTS = 3000
ROUNDS = 3


def get_sentence_forms(document: Document) -> list[list[str]]:
    return [
        [word.form for word in document.words[sentence.start : sentence.end] if not word.empty]
        for sentence in document.sentences
    ]


def get_running_text(document: Document) -> str:
    """Return the sentences of `document` on one line, so that the layout does not reveal their boundaries."""
    return " ".join(get_sentence_text(document, sentence) for sentence in document.sentences)


def read_portuguese_texts(limit: int | None) -> list[str]:
    documents = islice(read_corpus(DATA / "corref-pt" / "dev.conll"), limit)
    return [
        " ".join(text_of(join(words, PORTUGUESE)) for words in get_sentence_forms(document)) for document in documents
    ]


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def get_peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def benchmark_raw_text(options: argparse.Namespace) -> None:
    resolver = Resolver.load(options.model)
    gold = list(islice(read_corpus(DATA / "ancora-es" / f"{options.split}.conllu"), options.documents))
    sources = {
        "corpus words": (map(strip_annotations, gold), Settings()),
        "raw text": (
            (read_raw(get_running_text(document), SPANISH, document.id) for document in gold),
            Settings(align="characters"),
        ),
    }
    for name, (documents, settings) in sources.items():
        predicted = [resolver.predict(document, "es").document for document in documents]
        print(f"AnCora {options.split} from {name}: CoNLL F1 {score(gold, predicted, settings).conll:.2f} ({settings})")


def benchmark_speed(options: argparse.Namespace) -> None:
    command = [Path(sys.executable).with_name("coref"), "predict", "--lang", "pt", "--model", options.model]
    cold_start_seconds = [
        measure_seconds(
            lambda: subprocess.run(command, input=EXAMPLE, text=True, check=True, stdout=subprocess.DEVNULL)
        )
        for _ in range(ROUNDS)
    ]
    print(f"cold start of the command: {statistics.median(cold_start_seconds):.2f} s")
    resolver, texts = Resolver.load(options.model), read_portuguese_texts(options.documents)
    resolver(EXAMPLE, "pt")
    workloads: dict[str, Callable[[], object]] = {
        "one call per text": lambda: [resolver(text, "pt").document for text in texts],
        "pipe()": lambda: [result.document for result in resolver.pipe(texts, "pt")],
        "pipe() and resolved()": lambda: [result.resolved() for result in resolver.pipe(texts, "pt")],
    }
    if encoders := [
        encoder for encoder in resolver.predictor.network.encoders if not isinstance(encoder, StaticEncoder)
    ]:
        views = [build_view(read_raw(text, PORTUGUESE), PORTUGUESE) for text in texts]

        @torch.no_grad()
        def run_encoders() -> None:
            for encoder, view in product(encoders, views):
                encoder.compute_states([encoder.prepare_input(view)])

        workloads["the encoder alone"] = run_encoders
    rounds = [[measure_seconds(function) for function in workloads.values()] for _ in range(ROUNDS)]
    times = dict(zip(workloads, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    word_count = sum(len(text.split()) for text in texts)
    for name, seconds in times.items():
        ratio = (
            f", {seconds / encoder_seconds:.2f} times the encoder's time"
            if (encoder_seconds := times.get("the encoder alone"))
            else ""
        )
        print(f"{name}: {word_count / seconds:,.0f} words a second over {word_count:,} words{ratio}")
    print(f"peak memory: {get_peak_megabytes():,} MB")
    for model in options.against:
        seconds = measure_pipe_seconds(Resolver.load(model), texts)
        slowdown = seconds / times["pipe()"]
        print(f"{model}, pipe(): {word_count / seconds:,.0f} words a second, {slowdown:.2f} times as long")


def measure_pipe_seconds(resolver: Resolver, texts: list[str]) -> float:
    resolver(EXAMPLE, "pt")
    return measure_seconds(lambda: [result.document for result in resolver.pipe(texts, "pt")])


def benchmark_long_document(options: argparse.Namespace) -> None:
    texts = cycle(read_portuguese_texts(None))
    text = next(prefix for prefix in accumulate(texts, "{}\n\n{}".format) if len(prefix.split()) >= BOOK_WORDS)
    resolver = Resolver.load(options.model)
    start = time.perf_counter()
    result = resolver(text, "pt")
    prediction_end = time.perf_counter()
    edits = result.edits()
    chunks = [result.resolved(offset, offset + 1000) for offset in range(0, len(text), 1000)]
    mentions = [mention for entity in result.entities for mention in entity.mentions]
    assert all(0 <= mention.start <= mention.end <= len(text) for mention in mentions)
    print(
        f"{len(text.split()):,} words: {len(result.entities):,} entities in {prediction_end - start:.1f} s;",
        f"{len(edits):,} edits and {len(chunks):,} slices in {time.perf_counter() - prediction_end:.1f} s;",
        f"{get_peak_megabytes():,} MB",
    )


def benchmark_memory(options: argparse.Namespace) -> None:
    """Resolve distinct texts of 10 to 200 words, since both new words and new tensor shapes can fill caches."""
    resolver, rng = Resolver.load(options.model), random.Random(0)
    with fileinput.input(sorted((DATA / "raw-text").glob("pt.*.jsonl")), encoding="utf-8") as lines:
        for count, line in enumerate(islice(lines, options.documents or MEMORY_DOCUMENTS), 1):
            text = " ".join(json.loads(line)["text"].split()[: rng.randint(10, 200)])
            resolver(text, "pt", check_language=False).resolved()
            if count in (10, 100) or count % 500 == 0:
                print(
                    f"{count:,} documents: {get_peak_megabytes():,} MB, {time.process_time():.0f} s of CPU time",
                    flush=True,
                )


def benchmark_tokenizer(options: argparse.Namespace) -> None:
    documents = list(islice(read_corpus(DATA / "ancora-es" / f"{options.split}.conllu"), options.documents))
    texts = list(map(get_running_text, documents))
    seconds = measure_seconds(lambda: [split_sentences(text, SPANISH) for text in texts])
    print(f"{sum(len(text.split()) for text in texts) / seconds:,.0f} words a second, with cold caches")
    match_count = total_count = equal_sentence_count = 0
    for document in documents:
        for sentence, words in zip(document.sentences, get_sentence_forms(document), strict=True):
            predicted_words = [*token.words for token in tokenize(get_sentence_text(document, sentence), SPANISH)]
            match_count += 2 * sum(
                block.size for block in SequenceMatcher(None, words, predicted_words, False).get_matching_blocks()
            )
            total_count += len(words) + len(predicted_words)
            equal_sentence_count += [form for form, _ in normalise(words, SPANISH)] == [
                form for form, _ in normalise(predicted_words, SPANISH)
            ]
    sentence_count = sum(len(document.sentences) for document in documents)
    print(
        f"word F1 {100 * match_count / total_count:.2f};",
        f"{equal_sentence_count / sentence_count:.2%} of sentences normalise as the corpus's words do",
    )
    match_count = total_count = 0
    for document, text in zip(documents, texts, strict=True):
        gold = set(accumulate(len(get_sentence_text(document, sentence)) + 1 for sentence in document.sentences))
        ends = {tokens[-1].end + 1 for tokens in split_sentences(text, SPANISH)}
        match_count, total_count = match_count + 2 * len(gold & ends), total_count + len(gold) + len(ends)
    print(f"sentence boundary F1 {100 * match_count / total_count:.2f}")


def main() -> None:
    topics = {
        "raw": benchmark_raw_text,
        "speed": benchmark_speed,
        "book": benchmark_long_document,
        "memory": benchmark_memory,
        "text": benchmark_tokenizer,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topic", choices=topics)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--against", nargs="+", default=[], help="other models to time in the same run")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="the AnCora split")
    parser.add_argument("--documents", type=int, help="the maximum number of documents")
    options = parser.parse_args()
    topics[options.topic](options)


if __name__ == "__main__":
    main()
