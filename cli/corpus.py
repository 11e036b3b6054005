"""The `coref convert` and `coref stats` commands."""

from pathlib import Path
from typing import Any
lazy from dataclasses import asdict

import click

lazy from coref.corpus import converting, statistics

from .console import INPUT_PATH, OUTPUT_PATH, encoding_option, json_option, print_json, print_table, show_progress

FORMAT_NAMES = click.Choice(["conllu", "conll", "jsonl", "webanno", "text"])
format_option = click.option(
    "--format", type=FORMAT_NAMES, help="The input format. By default, inferred from the file suffix."
)
_language_option = click.option("--lang", "language", metavar="LANG", help="The language of raw text, such as pt.")


@click.command()
@click.argument("source", metavar="INPUT", type=INPUT_PATH)
@click.option("-o", "--output", required=True, type=OUTPUT_PATH, help="The file to write, or - for standard output.")
@format_option
@click.option("--to", type=FORMAT_NAMES, help="The output format. By default, inferred from the file suffix.")
@click.option("--plain", is_flag=True, help="Keep only words, sentences and documents: no labels, tags or parses.")
@click.option("--preprocess", is_flag=True, help="Split Names_Like_This, and trim punctuation from mention boundaries.")
@click.option("--ids", metavar="REGEX", help="Keep the documents whose id contains a match.")
@click.option("--part", metavar="K/N", help="Keep every Nth document, from the Kth. K-M/N keeps parts K to M.")
@click.option("--labels", type=click.Choice(["gold", "predicted"]), help="The labels to read if the input has both.")
@click.option("--style", help="The annotation style to declare, overriding the input's.")
@_language_option
@click.option("--text-field", metavar="NAME", help="Read JSON Lines as raw text in this field.")
@encoding_option
def convert(source: Path, output: Path, **options: Any) -> None:
    """Convert a corpus to another format.

    INPUT is a file or a directory. With --to webanno or --to text, OUTPUT may be a new directory, which receives one
    file per document.
    """
    converting.convert(source, output, progress=show_progress, **options)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT_PATH)
@format_option
@_language_option
@encoding_option
@json_option
def stats(inputs: tuple[Path, ...], format: str | None, language: str | None, encoding: str, as_json: bool) -> None:
    """Print corpus statistics.

    Pass the training data first: its near-duplicates in the other inputs are listed.
    """
    report = statistics.survey(inputs, format, encoding, language)
    corpora = [_build_summary(corpus) for corpus in report.corpora]
    if as_json:
        per_corpus = [{"path": str(path), **summary} for path, summary in zip(inputs, corpora, strict=True)]
        print_json(
            {
                **_build_summary(report.total),
                "corpora": per_corpus,
                "near_repeats": list(map(asdict, report.near_duplicates)),
            }
        )
        return
    names = [path.name for path in inputs]
    header = ["", *(names if len(set(names)) == len(names) and all(names) else map(str, inputs))]
    print_table(
        [header, *([key.replace("_", " "), *(_format_cell(corpus[key]) for corpus in corpora)] for key in corpora[0])]
    )
    if report.near_duplicates:
        click.echo("\n" + "\n".join(map(str, report.near_duplicates)))


def _build_summary(counts: statistics.Statistics) -> dict[str, Any]:
    summary = asdict(counts)
    del summary["words_in_mentions"]
    styles = summary.pop("styles")
    return summary | {"words_per_mention": counts.words_per_mention, "styles": styles}


def _format_cell(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(value) or "-"
    return f"{value:,}" if isinstance(value, int) else value
