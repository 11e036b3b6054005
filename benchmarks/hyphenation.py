"""Measure how often a word that is broken at a line end is rejoined correctly, with no other occurrence to decide.

python benchmarks/hyphenation.py [--errors] LANG FILE.jsonl...
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from coref.text.language import load_language
from coref.text.markup import extract_plain_text

VOWEL = "[aeiouáéíóúâêôãõàèòü]"
CLUSTER = "[bcdfgptv][lr]|[cln]h"
SYLLABLE_BOUNDARY = re.compile(rf"(?<=\w\w)(?<!(?={CLUSTER}).)(?=(?:{CLUSTER}|(?!{VOWEL})\w){VOWEL})")
HYPHEN = re.compile(r"-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lang")
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--errors", action="store_true", help="list the most frequent errors")
    arguments = parser.parse_args()
    language = load_language(arguments.lang)
    word_counts = Counter[str]()
    for path in arguments.paths:
        for line in path.read_text(encoding="utf-8").splitlines():
            word_counts.update(re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*", json.loads(line)["text"]))
    for name, pattern in (("at a syllable boundary", SYLLABLE_BOUNDARY), ("at its own hyphen", HYPHEN)):
        errors, total = Counter[str](), 0
        for word, count in word_counts.items():
            for match in pattern.finditer(word):
                left, right = word[: match.start()], word[match.end() :]
                total += count
                if extract_plain_text(f"{left}-\n{right}", language).text != word:
                    errors[f"{left}|{right}"] += count
        print(f"{name}: {100 * (1 - errors.total() / total):.1f}% of {total:,} breaks")
        if arguments.errors:
            print(*(f"{word} {count}" for word, count in errors.most_common(70)), sep=", ")


if __name__ == "__main__":
    main()
