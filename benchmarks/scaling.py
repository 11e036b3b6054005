"""The time and memory of each command, and the time of its function, on a small input, a real one and ten times that.

    python benchmarks/scaling.py [small] [real] [tenfold] [--only vectors|corpora]

The real inputs are AnCora dev and the 20,000-word vectors. The small ones are a tenth of those. Ten times the corpus
is the first 800 documents of AnCora train, and ten times the vectors are generated.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from alignment import DATA, VECTORS, get_dictionary_path, measure_commands

import augment
import xlembed
from coref.corpus.formats import read_corpus, write_corpus
lazy from augment.translation import export_sentences
lazy from coref.batch import predict
lazy from coref.corpus.converting import convert
lazy from coref.corpus.statistics import survey
lazy from coref.metrics.scoring import score_files
lazy from coref.training.run import train

SIZES = {"small": ("dev", 8, 2_000), "real": ("dev", 80, 20_000), "tenfold": ("train", 800, 200_000)}
JOBS: dict[str, dict[str, Callable[[], object]]] = {
    "vectors": {
        "xlembed align es.vec pt.vec -o aligned": lambda: xlembed.align("es.vec", "pt.vec").save("aligned"),
        "xlembed evaluate aligned test.txt": lambda: xlembed.evaluate(xlembed.load("aligned"), "test.txt"),
        "xlembed translate aligned casa": lambda: xlembed.load("aligned").translate("casa"),
        "xlembed dictionary aligned -o pairs.txt": lambda: xlembed.induce(xlembed.load("aligned")),
        "xlembed export aligned -o exported": lambda: xlembed.export(xlembed.load("aligned"), "exported"),
        "xlembed abtt es.vec -o abtt.vec": lambda: xlembed.abtt("es.vec", "abtt.vec"),
        "xlembed plot aligned -o plot.png": lambda: xlembed.plot(xlembed.load("aligned"), "plot.png"),
    },
    "corpora": {
        "coref convert es.conllu -o es.jsonl": lambda: convert("es.conllu", "es.jsonl"),
        "coref stats es.conllu": lambda: survey(["es.conllu"]),
        "augment export es.conllu --from es -o es.txt": lambda: export_sentences("es.conllu", "es.txt", "es"),
        "augment translate es.conllu --from es --to pt -o pt.conllu": lambda: augment.translate_corpus(
            "es.conllu", "pt.conllu", augment.Settings("es", "pt")
        ),
        "coref predict es.conllu --lang es -o out.conllu": lambda: predict(["es.conllu"], "out.conllu", lang="es"),
        "coref score es.conllu out.conllu": lambda: score_files("es.conllu", "out.conllu").interval(),
        "coref train --init fast --train es es.conllu --dev es dev.conllu --config one.toml -o model": lambda: train(
            [("es", "es.conllu")], "model", dev=[("es", "dev.conllu")], init="fast", config="one.toml"
        ),
    },
}


def prepare_inputs(size: str, job_groups: list[str]) -> None:
    split, document_count, word_count = SIZES[size]
    write_corpus(islice(read_corpus(DATA / "ancora-es" / f"{split}.conllu"), document_count), "es.conllu")
    write_corpus(islice(read_corpus(DATA / "ancora-es" / "dev.conllu"), 79, None), "dev.conllu")
    Path("one.toml").write_text("phases = [{ epochs = 1 }]")
    Path("test.txt").write_bytes(get_dictionary_path("wikdict", "train").read_bytes())
    for seed, real in enumerate(VECTORS if "vectors" in job_groups else ()):
        if size == "tenfold":
            generator = Path(__file__).with_name("alignment_vocabulary.py")
            subprocess.run([sys.executable, generator, real, real.name, str(seed)], check=True)
        else:
            with real.open("rb") as lines:
                Path(real.name).write_bytes(b"".join(islice(lines, 1, word_count + 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", choices=SIZES)
    parser.add_argument("--only", choices=JOBS)
    options = parser.parse_args()
    job_groups = [options.only] if options.only else list(JOBS)
    jobs = {**JOBS[group] for group in job_groups}
    with tempfile.TemporaryDirectory() as temporary_directory:
        directories = {size: Path(temporary_directory, size) for size in options.sizes or SIZES}
        for size, directory in directories.items():  # commands first: a child's peak memory is at least this process's
            directory.mkdir()
            os.chdir(directory)
            os.environ["XLCOREF_CACHE"] = str(directory / "command-cache")
            prepare_inputs(size, job_groups)
            for command_line in jobs:
                program, *arguments = command_line.split()
                measure_commands([Path(sys.executable).with_name(program), *arguments]).print_report(
                    f"{program} {arguments[0]}", size
                )
        for size, directory in directories.items():
            os.chdir(directory)
            os.environ["XLCOREF_CACHE"] = str(directory / "function-cache")
            for command_line, function in jobs.items():
                start = time.perf_counter()
                function()
                seconds, name = time.perf_counter() - start, " ".join(command_line.split()[:2])
                print(f"{name:34} {seconds:7.2f} s as a function  {size}")


if __name__ == "__main__":
    main()
