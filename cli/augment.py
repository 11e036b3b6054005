"""The `augment` command."""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from augment.settings import Settings
from xlembed.common.files import is_stdout
lazy from augment.cluster import translate_files
lazy from augment.pairs import align_pairs
lazy from augment.translation import export_sentences, translate_corpus

from .cluster import scheduler_option
from .console import (
    INPUT_FILE,
    INPUT_PATH,
    OUTPUT_PATH,
    Program,
    encoding_option,
    json_option,
    print_json,
    print_table,
    show_progress,
)
from .corpus import format_option

FRACTION = click.FloatRange(0, 1)

source_option = click.option(
    "--from", "source", required=True, metavar="LANG", help="The source language: a code, or a language file."
)
target_option = click.option(
    "--to", "target", required=True, metavar="LANG", help="The target language: pt, pt-PT, por, or a language file."
)
vectors_option = click.option(
    "--vectors",
    type=click.Path(exists=True),
    help="A directory from `xlembed align`, for `lexicon` and the word aligner.",
)
encoder_option = click.option("--encoder", metavar="NAME", help="A multilingual encoder for the word aligner.")


@click.group(cls=Program)
def main() -> None:
    """Translate an annotated corpus and project its annotations."""


@main.command()
@click.argument("corpus", type=INPUT_PATH)
@source_option
@target_option
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, help="The corpus to write, or - for standard output.")
@click.option(
    "--translator",
    default=Settings.translator,
    metavar="NAME",
    help="apertium, lexicon, hf:MODEL, or google, which sends the text to Google.",
)
@click.option("--translations", type=INPUT_FILE, help="Your own translation of each line of `augment export`.")
@click.option(
    "--method",
    type=click.Choice(["auto", "links", "fuzzy"]),
    default=Settings.method,
    help="Project through word links, by fuzzy search for each mention's translation, or (auto) links and then search.",
)
@vectors_option
@encoder_option
@click.option(
    "--min-confidence", type=FRACTION, default=Settings.min_confidence, help="Drop mentions with a lower confidence."
)
@click.option(
    "--spell-out",
    type=FRACTION,
    default=Settings.spell_out,
    help="The fraction of dropped subjects to write as `ele` or `ela`, and of `seu X` as `o X dele`.",
)
@click.option("--report", type=OUTPUT_PATH, help="An HTML page with source and translation side by side.")
@click.option(
    "--dictionary-output",
    type=OUTPUT_PATH,
    help="Also write the linked words, as a seed for `xlembed align --dictionary`.",
)
@format_option
@click.option(
    "--output-format", metavar="FORMAT", help="By default, from the output's suffix, or conllu for - and --scheduler."
)
@encoding_option
@scheduler_option
@json_option
def translate(corpus: Path, output: Path, scheduler: str | None, as_json: bool, **options: Any) -> None:
    """Translate CORPUS and project its mentions onto the translation."""
    if options["translations"] and options["translator"] != Settings.translator:
        raise click.UsageError("--translations replaces --translator; pass only one of them")
    files = {name: options.pop(name) for name in ("translations", "report", "dictionary_output")}
    formats = {name: options.pop(name) for name in ("format", "output_format", "encoding")}
    gc.set_threshold(100_000)  # a batch is many small acyclic objects; collections cost 10% of the run time
    sys.setswitchinterval(0.001)  # bounds how long the thread that feeds the translator waits for the GIL
    if scheduler is None:
        counts = translate_corpus(corpus, output, Settings(**options), progress=show_progress, **files, **formats)
    elif option := next(filter(files.get, files), None):
        raise click.UsageError(
            f"--{option.replace('_', '-')} is one file for the whole corpus; remove either it or --scheduler"
        )
    else:
        counts = translate_files(corpus, output, Settings(**options), scheduler, progress=show_progress, **formats)
    uses_stdout = any(map(is_stdout, (output, files["report"], files["dictionary_output"])))
    if as_json:
        print_json(counts.as_dict(), err=uses_stdout)
    else:
        print_table(counts.iter_rows(), err=uses_stdout)


@main.command()
@click.argument("corpus", type=INPUT_PATH)
@source_option
@click.option(
    "-o", "--output", type=OUTPUT_PATH, required=True, help="The text file to write, or - for standard output."
)
@format_option
@encoding_option
@json_option
def export(corpus: Path, source: str, output: Path, format: str | None, encoding: str, as_json: bool) -> None:
    """Write each sentence of CORPUS on a line, to be translated for --translations."""
    sentence_count = export_sentences(corpus, output, source, format=format, encoding=encoding)
    if as_json:
        print_json({"sentences": sentence_count}, err=is_stdout(output))
    else:
        print_table([("sentences", sentence_count)], err=is_stdout(output))


@main.command()
@click.argument("pairs", type=INPUT_FILE)
@source_option
@target_option
@vectors_option
@encoder_option
@encoding_option
@json_option
def align(pairs: Path, as_json: bool, **options: Any) -> None:
    """Align the words of the sentence pairs in PAIRS.

    Each line holds source words, a tab and target words. After another tab it may hold reference links such as
    `0-0 1-2`, against which the predicted links are scored.
    """
    result = align_pairs(pairs, progress=show_progress, **options)
    if as_json:
        print_json(result.as_dict())
        return
    for line in result.iter_lines():
        click.echo(line)
    if result.scores:
        print_table(result.scores.items())
