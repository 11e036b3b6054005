"""`xlembed align` beside VecMap and MUSE, from the text files to the printed score.

    python benchmarks/alignment.py supervised --peer VECMAP
    python benchmarks/alignment.py unsupervised --peer VECMAP
    python benchmarks/alignment.py large --peer VECMAP
    python benchmarks/alignment.py muse --peer MUSE

`--peer` is the directory of a checkout that runs; without it only xlembed is measured. Every program gets this
process's environment, so OMP_NUM_THREADS and OPENBLAS_NUM_THREADS apply to all alike.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xlembed import load
from xlembed.dictionary import read_dictionary
from xlembed.string_similarity import has_similar_spelling

DATA = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()
VECTORS = (DATA / "vectors" / "es.vec", DATA / "vectors" / "pt.vec")
XLEMBED = Path(sys.executable).with_name("xlembed")
# VecMap's default schedule waits 50 iterations at each of four dropout levels, which takes hours on a CPU.
SHORT_SCHEDULE = ("--stochastic_interval", "1", "--threshold", "0.0005")

type Command = Sequence[object]


@dataclass
class Measurement:
    """The output, time and peak memory of a sequence of commands."""

    output: str = ""
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    megabytes: int = 0

    def print_report(self, name: str, result: str) -> None:
        cost = f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} CPU s {self.megabytes:5} MB"
        print(f"{name:34} {cost}  {result}", flush=True)


def measure_commands(*commands: Command) -> Measurement:
    """Run `commands` in sequence and return their combined `Measurement`. Exits if one fails."""
    measurement = Measurement()
    for command in commands:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert process.stdout
        measurement.output += process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(measurement.output[-2000:])
        measurement.seconds += time.perf_counter() - start
        measurement.cpu_seconds += usage.ru_utime + usage.ru_stime
        measurement.megabytes = max(measurement.megabytes, usage.ru_maxrss // 1024)
    return measurement


def get_dictionary_path(name: str, split: str) -> Path:
    return DATA / "dictionaries" / f"{name}.es-pt.{split}.txt"


def run_xlembed(name: str, vectors: Sequence[Path], test: Path, work_directory: Path, *options: object) -> None:
    measurement = measure_commands(
        [XLEMBED, "align", *vectors, "-o", work_directory / "aligned", "--eval", test, "--json", *options]
    )
    scores = json.loads(measurement.output.splitlines()[-1])
    measurement.print_report(
        name, ", ".join(f"{key} {scores[key]:.2f}" for key in ("p_at_1", "p_at_1_unlike", "coverage"))
    )


def build_vecmap_evaluation(checkout: Path, mapped: Sequence[Path], test: Path) -> Command:
    return [sys.executable, checkout / "eval_translation.py", *mapped, "-d", test, "--retrieval", "csls"]


def run_vecmap(
    name: str, checkout: Path, vectors: Sequence[Path], test: Path, work_directory: Path, *options: object
) -> list[Path]:
    mapped = [work_directory / "vecmap.es.vec", work_directory / "vecmap.pt.vec"]
    measurement = measure_commands(
        [sys.executable, checkout / "map_embeddings.py", "-v", *options, *vectors, *mapped],
        build_vecmap_evaluation(checkout, mapped, test),
    )
    iterations = measurement.output.count("ITERATION")
    measurement.print_report(
        name, measurement.output.splitlines()[-1] + (f" after {iterations} iterations" if iterations else "")
    )
    return mapped


def benchmark_supervised(peer: Path | None, work_directory: Path) -> None:
    for name in ("wikdict", "muse"):
        train, test = get_dictionary_path(name, "train"), get_dictionary_path(name, "test")
        mapped = peer and run_vecmap(f"VecMap, {name}", peer, VECTORS, test, work_directory, "--supervised", train)
        run_xlembed(f"xlembed, {name}", VECTORS, test, work_directory, "--dictionary", train)
        if peer and mapped:
            compare_on_same_words(peer, mapped, test, work_directory)


def compare_on_same_words(peer: Path, mapped: Sequence[Path], test: Path, work_directory: Path) -> None:
    """Print both programs' P@1 on subsets of the dictionary `test`, counting only exact spellings as correct."""
    alignment = load(work_directory / "aligned")
    source, target = (side.vectors for side in alignment.get_sides())
    test_dictionary = read_dictionary(test)
    covered = [
        (source.words[row], target.words[target_row]) for row, target_row in test_dictionary.find_rows(source, target)
    ]
    similar_words = {word for word, translation in covered if has_similar_spelling(word, translation)}
    subsets = {
        "covered as written": set(covered) & set(test_dictionary.pairs),
        "covered in any case": set(covered),
        "dissimilar spelling": {pair for pair in covered if pair[0] not in similar_words},
    }
    for subset_name, pairs in subsets.items():
        path = work_directory / "subset.txt"
        path.write_text("".join(f"{word} {translation}\n" for word, translation in sorted(pairs)))
        peer_precision = measure_commands(build_vecmap_evaluation(peer, mapped, path)).output.split()[-1]
        words = {word for word, _ in pairs}
        precision = sum((word, alignment.translate(word)[0][0]) in pairs for word in words) / len(words)
        print(f"  {subset_name:20} {len(words):5} words  VecMap {peer_precision}  xlembed {precision:.2%}", flush=True)


def benchmark_unsupervised(peer: Path | None, work_directory: Path) -> None:
    test = get_dictionary_path("wikdict", "test")
    if peer:
        run_vecmap("VecMap, short schedule", peer, VECTORS, test, work_directory, "--unsupervised", *SHORT_SCHEDULE)
    for seed in range(5):
        run_xlembed(f"xlembed, seed {seed}", VECTORS, test, work_directory, "--preset", "unsupervised", "--seed", seed)


def benchmark_muse(peer: Path | None, work_directory: Path) -> None:
    train, test = work_directory / "train.txt", work_directory / "test.txt"
    for path in (train, test):  # MUSE refuses a dictionary that has capitals
        path.write_text(get_dictionary_path("wikdict", path.stem).read_text().lower())
    if peer:
        options = ["--cuda", "False", "--src_lang", "es", "--tgt_lang", "pt", "--export", ""]
        options += ["--exp_path", work_directory]
        files = ["--src_emb", VECTORS[0], "--tgt_emb", VECTORS[1], "--dico_train", train, "--dico_eval", test]
        measurement = measure_commands([sys.executable, peer / "supervised.py", *options, *files])
        scores = re.findall(r'"precision_at_1-csls_knn_10": (\d+\.\d\d?)', measurement.output)
        measurement.print_report("MUSE", f"P@1 by iteration: {' '.join(scores)}")
    run_xlembed("xlembed --preset muse", VECTORS, test, work_directory, "--dictionary", train, "--preset", "muse")


def benchmark_large(peer: Path | None, work_directory: Path) -> None:
    vectors = [work_directory / "es.vec", work_directory / "pt.vec"]
    for seed, (real, generated) in enumerate(zip(VECTORS, vectors, strict=True)):
        if not generated.exists():
            measure_commands(
                [sys.executable, Path(__file__).with_name("alignment_vocabulary.py"), real, generated, seed]
            )
    train, test = get_dictionary_path("wikdict", "train"), get_dictionary_path("wikdict", "test")
    if peer:
        run_vecmap("VecMap", peer, vectors, test, work_directory, "--supervised", train)
    run_xlembed("xlembed", vectors, test, work_directory, "--dictionary", train)
    measurement = measure_commands([XLEMBED, "translate", work_directory / "aligned", "perro"])
    measurement.print_report("xlembed translate", " ".join(measurement.output.split()[:3]))


def main() -> None:
    topics = {
        "supervised": benchmark_supervised,
        "unsupervised": benchmark_unsupervised,
        "large": benchmark_large,
        "muse": benchmark_muse,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topic", choices=topics)
    parser.add_argument("--peer", type=Path, help="the directory of the peer's checkout")
    parser.add_argument("--work", type=Path, help="a directory in which to keep generated files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = arguments.work or Path(temporary_directory)
        work_directory.mkdir(parents=True, exist_ok=True)
        topics[arguments.topic](arguments.peer, work_directory)


if __name__ == "__main__":
    main()
