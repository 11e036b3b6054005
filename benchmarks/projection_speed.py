"""The time and memory of `augment translate` on AnCora.

python benchmarks/projection_speed.py apertium|given|memory [--vectors ALIGNED]

apertium  the command with an empty cache and with a full one, beside Apertium alone on the same text
given     the command on Apertium's plain output, passed in as --translations
memory    the same on ten copies of the corpus
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from projection import DATA, read_sentences, run_plain_apertium

from coref.corpus.formats import read_corpus

COPIES = 10


def time_translation(name: str, corpus: Path, word_count: int, *options: object) -> float:
    """Run the command, with its cache beside `corpus`, and return its wall time in seconds."""
    command = [Path(sys.executable).with_name("augment"), "translate", corpus, "--from", "es", "--to", "pt", *options]
    command += ["-o", corpus.with_name("out.conllu")]
    start = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | {"XLCOREF_CACHE": str(corpus.parent)}
    )
    memory = 0
    while child.poll() is None:  # the kernel's figure for a finished child would count this process's memory too
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
        memory = int(peak[1]) // 1024 if peak else memory
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    if child.returncode:
        sys.exit(f"{name} failed")
    print(f"{name:28} {seconds:6.1f} s  {word_count / seconds:7,.0f} words a second  {memory} MB", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="+", choices=["apertium", "given", "memory"])
    parser.add_argument("--vectors")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        corpus, lines = Path(directory, "ancora.conllu"), Path(directory, "lines.txt")
        content = b"".join((DATA / "ancora-es" / f"{part}.conllu").read_bytes() for part in ("train", "dev", "test"))
        corpus.write_bytes(content)
        word_count = sum(not word.empty for document in read_corpus(corpus) for word in document.words)
        texts = read_sentences(corpus)
        start = time.perf_counter()
        translations = "".join(f"{line}\n" for line in run_plain_apertium(texts))
        baseline = time.perf_counter() - start
        print(f"{'Apertium alone':28} {baseline:6.1f} s  {word_count:,} words")
        if "apertium" in options.topics:
            print(f"{time_translation('empty cache', corpus, word_count) / baseline:.2f} times Apertium alone")
            time_translation("full cache", corpus, word_count)
        precomputed_options = ["--translations", lines, *(["--vectors", options.vectors] if options.vectors else [])]
        for topic, copies in (("given", 1), ("memory", COPIES)):
            if topic in options.topics:
                with corpus.open("wb") as file:
                    file.writelines([content] * copies)
                lines.write_text(translations * copies, encoding="utf-8")
                time_translation(
                    f"given translations, {copies} times", corpus, word_count * copies, *precomputed_options
                )


if __name__ == "__main__":
    main()
