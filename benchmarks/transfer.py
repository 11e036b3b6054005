"""The gain from alignment and from translation for a language with no labels: Corref-PT dev, with gold mentions.

    python benchmarks/transfer.py ALIGNED TRANSLATED.conllu

The arguments are the outputs of pipelines/borrowed.toml. Each model trains for one epoch on static
vectors, and is chosen on AnCora dev, so no Portuguese label has any part in it.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from coreference import CORPORA, DATA, format_conll, score_model

import xlembed
from coref.corpus.formats import read_corpus
from coref.metrics.scoring import compare
from coref.training.run import train
from xlembed.alignment import Alignment
from xlembed.vectors import read_vectors

CONFIG = {"tune_thresholds": False, "network": {"dropout": 0.15, "lstm_layers": 0}, "phases": [{"epochs": 1}]}


def write_unaligned(aligned: Path, directory: Path) -> Path:
    """Write an aligned directory with each language's vectors as they were published."""
    languages = xlembed.load(aligned).get_sides()
    published = [replace(item, vectors=read_vectors(DATA / "vectors" / f"{item.language}.vec")) for item in languages]
    Alignment(*published, {}).save(directory)
    return directory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("aligned", type=Path)
    parser.add_argument("translated", type=Path)
    options = parser.parse_args()
    spanish, translated = ("es", DATA / "ancora-es" / "train.conllu"), ("pt", options.translated)
    gold, condition = list(read_corpus(DATA / "corref-pt" / "dev.conll")), CORPORA["corref"][2][0]
    with tempfile.TemporaryDirectory() as temporary_directory:
        rows = {
            "Spanish, unaligned vectors": (
                [spanish],
                write_unaligned(options.aligned, Path(temporary_directory, "unaligned")),
            ),
            "Spanish, aligned vectors": ([spanish], options.aligned),
            "translated Spanish": ([translated], options.aligned),
            "both": ([translated, spanish], options.aligned),
        }
        baseline, model, dev = None, f"{temporary_directory}/model", [("es", DATA / "ancora-es" / "dev.conllu")]
        for name, (corpora, vectors) in rows.items():
            train(corpora, model, dev=dev, vectors=vectors, mentions="gold", config=CONFIG)
            scores = score_model(model, "pt", gold, condition)
            gain = compare(scores, baseline := baseline or scores)
            low, high = gain.interval
            print(
                f"{name}: {format_conll(scores)}; gain {gain.difference:+.1f} ({low:+.1f} to {high:+.1f})", flush=True
            )


if __name__ == "__main__":
    main()
