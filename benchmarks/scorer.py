"""The scorer's speed beside the CorefUD scorer's, and how its time grows with a document's length.

Usage: python benchmarks/scorer.py COREFUD_SCORER_DIRECTORY
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from coref.corpus.document import Document, Entity, Mention
from coref.corpus.formats import read_corpus, write_corpus
from coref.corpus.plain import remove_coreference
from coref.corpus.spans import sort_entities
from coref.metrics.scoring import Settings, score

DATA = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
COREF = Path(sys.executable).with_name("coref")


def perturb_document(gold: Document, rng: random.Random) -> Document:
    """Return a simulated prediction: a tenth each of `gold`'s mentions dropped, reduced to the head and mislinked."""
    entities = [Entity(entity.id) for entity in gold.entities]
    used_spans = {(mention.start, mention.end) for _, mention in gold.iter_mentions()}
    for entity_index, entity in enumerate(gold.entities):
        for mention in entity.mentions:
            sample, head = rng.random(), mention.start if mention.head is None else mention.head
            if sample < 0.1 and (head, head + 1) not in used_spans:
                used_spans.add((head, head + 1))
                entities[entity_index].mentions.append(Mention(head, head + 1, head))
            elif 0.1 <= sample < 0.2:
                rng.choice(entities).mentions.append(replace(mention, attributes={}))
            elif sample >= 0.3 or sample < 0.1:
                entities[entity_index].mentions.append(replace(mention, attributes={}))
    return replace(remove_coreference(gold), entities=sort_entities(entities))


def concatenate_documents(documents: list[Document], word_count: int) -> Document:
    """Return the concatenation of the first `documents` that reach `word_count` words."""
    concatenated = Document("concatenated")
    for document in documents:
        if (offset := len(concatenated.words)) >= word_count:
            break
        concatenated.words += document.words
        concatenated.sentences += [
            replace(sentence, start=sentence.start + offset, end=sentence.end + offset, tokens=[])
            for sentence in document.sentences
        ]
        for entity in document.entities:
            shifted = [
                Mention(mention.start + offset, mention.end + offset, (mention.head or mention.start) + offset)
                for mention in entity.mentions
            ]
            concatenated.entities.append(Entity(entity.id, shifted))
    return concatenated


def time_command(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - start, output


def benchmark_against_corefud_scorer(checkout: Path, directory: Path) -> None:
    gold, predicted, rng = DATA / "ancora-es" / "test.conllu", directory / "predicted.conllu", random.Random(0)
    write_corpus((perturb_document(document, rng) for document in read_corpus(gold)), predicted)
    peer_result = min(time_command(sys.executable, checkout / "corefud-scorer.py", gold, predicted) for _ in range(3))
    result = min(time_command(COREF, "score", gold, predicted, "--json") for _ in range(3))
    print(f"CorefUD scorer  {peer_result[0]:5.2f} s  CoNLL F1 {re.findall(r'CoNLL score: (.+)', peer_result[1])[0]}")
    print(f"coref score     {result[0]:5.2f} s  CoNLL F1 {json.loads(result[1])['conll']:.2f}")
    print(f"{peer_result[0] / result[0]:.1f} times as fast, the best of three runs each (target: 3)")


def benchmark_document_length() -> None:
    documents = list(read_corpus(DATA / "ancora-es" / "train.conllu"))
    for word_count in (10_000, 100_000, 300_000):
        gold = concatenate_documents(documents, word_count)
        predicted = perturb_document(gold, random.Random(0))
        seconds = []
        for settings in (Settings(), Settings(), Settings(align="characters")):  # the first run loads SciPy
            start = time.perf_counter()
            score([gold], [predicted], settings)
            seconds.append(time.perf_counter() - start)
        print(f"one document of {word_count:7,} words: {seconds[1]:.2f} s; aligned by characters {seconds[2]:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary_directory:
        benchmark_against_corefud_scorer(Path(sys.argv[1]), Path(temporary_directory))
    benchmark_document_length()
