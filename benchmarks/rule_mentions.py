"""Measure the recall and precision of rule-based mentions on a preprocessed corpus.

python benchmarks/rule_mentions.py [--lang pt|es] [--parser NAME|DIR]
"""

import argparse
import os
from pathlib import Path

from coref.corpus.formats import read_corpus
from coref.corpus.preprocessing import preprocess_document
from coref.corpus.view import build_view
from coref.models.mentions.parser import Parser, get_default_parser
from coref.text.language import load_language

DATA_DIRECTORY = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
CORPORA = {"pt": DATA_DIRECTORY / "corref-pt" / "dev.conll", "es": DATA_DIRECTORY / "ancora-es" / "dev.conllu"}


def main() -> None:
    argument_parser = argparse.ArgumentParser(description=__doc__)
    argument_parser.add_argument("--lang", choices=CORPORA, default="pt")
    argument_parser.add_argument("--parser")
    arguments = argument_parser.parse_args()
    language = load_language(arguments.lang)
    parser = Parser(arguments.parser or get_default_parser(language.code), language.code)
    gold, predicted = set(), set()
    for document in map(preprocess_document, read_corpus(CORPORA[language.code])):
        gold |= {(document.id, mention.start, mention.end) for _, mention in document.iter_mentions()}
        predicted |= {
            (document.id, mention.start, mention.end)
            for mention in parser.find_mentions(build_view(document, language))
        }
    correct_count = len(gold & predicted)
    print(f"{len(gold):,} gold mentions, {len(predicted):,} candidates")
    print(f"recall {100 * correct_count / len(gold):.1f}, precision {100 * correct_count / len(predicted):.1f}")


if __name__ == "__main__":
    main()
