"""`coref predict` and `coref download`."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from coref.resolver import DEFAULT_MODEL
from xlembed.common.files import is_stdout
lazy from coref import batch, resolver
lazy from coref.cluster.predict import predict_files
lazy from coref.rewrite.edits import Options

from .cluster import scheduler_option
from .console import OUTPUT_PATH, encoding_option, show_progress
from .corpus import format_option


@click.command()
@click.argument("inputs", nargs=-1, type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "--lang", metavar="CODE|FILE", help="A code such as pt, or a language file; by default, detected for each document."
)
@click.option(
    "--check-language/--no-check-language",
    default=True,
    help="Whether to refuse a document that is clearly in the wrong language.",
)
@click.option(
    "--model",
    default=DEFAULT_MODEL,
    metavar="NAME|DIR",
    help="base, fast, accurate, or a directory from `coref train`.",
)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    help="A .txt, .jsonl, .conllu, .conll or .html file to write; - is standard output.",
)
@click.option("--to", metavar="FORMAT", help="The output format: text, jsonl, conllu, conll, webanno or html.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON Lines, as --to jsonl does.")
@format_option
@click.option("--text-field", metavar="NAME", help="The JSON Lines field that contains a text or a chat's turns.")
@encoding_option
@click.option("--resolved", is_flag=True, help="Output the text with its pronouns replaced by names.")
@click.option("--annotate", is_flag=True, help="As --resolved, but add names in brackets: ela [Maria].")
@click.option("--subjects", is_flag=True, help="As --resolved, and also insert dropped subjects.")
@click.option("--descriptions", is_flag=True, help="As --resolved, and also replace descriptions by names.")
@click.option("--confidence", type=click.FloatRange(0, 1), help="As --resolved, with this minimum confidence.")
@click.option(
    "--mentions",
    type=click.Choice(["predicted", "gold", "rules"]),
    help="The mention source; by default, the one that the model was trained with.",
)
@click.option("--parser", metavar="NAME|DIR", help="The spaCy pipeline for --mentions rules; by default, the model's.")
@click.option("--style", help="The annotation style to predict; by default, the model's.")
@click.option("--heads-only", is_flag=True, help="Reduce each mention to its head word.")
@click.option(
    "--on-error", type=click.Choice(["stop", "skip"]), default="stop", help="How to handle an invalid record or file."
)
@click.option("--device", metavar="NAME", help="cpu, cuda, cuda:N or mps; by default, selected automatically.")
@click.option("--threads", type=click.IntRange(1), help="The number of CPU threads; by default, one for each core.")
@scheduler_option
def predict(
    inputs: tuple[Path, ...],
    output: Path | None,
    to: str | None,
    as_json: bool,
    resolved: bool,
    annotate: bool,
    subjects: bool,
    descriptions: bool,
    confidence: float | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Find the entities in texts, directories or corpora. With no INPUTS, read standard input."""
    if not inputs and sys.stdin.isatty():
        raise click.UsageError("missing INPUTS; pass a file or a directory, or a text on standard input")
    if as_json and to not in (None, "jsonl"):
        raise click.UsageError(f"--json and --to {to} request different formats; remove one of them")
    rewriting = None
    if resolved or annotate or subjects or descriptions or confidence is not None:
        min_confidence = Options().confidence if confidence is None else confidence
        rewriting = Options(min_confidence, annotate, subjects, descriptions)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # preserve the input's line endings
    if (output is not None and not is_stdout(output)) or not sys.stdout.isatty():
        options["progress"] = show_progress
    options |= {"to": "jsonl" if as_json else to, "resolved": rewriting}
    if scheduler is None:
        batch.predict(inputs or ["-"], output, **options)
    elif output is None:
        raise click.UsageError("--scheduler writes one file for each input; pass a directory to --output")
    else:
        predict_files(inputs or ["-"], output, scheduler, **options)


@click.command()
@click.argument("model", default="accurate")
def download(model: str) -> None:
    """Download the encoder of MODEL (by default, accurate), so that the model works offline."""
    resolver.download(model)
    click.echo(f"The model {model} is ready. For an offline machine, copy the Hugging Face cache (HF_HOME) to it.")
