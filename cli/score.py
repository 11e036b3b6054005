"""The `coref score` command."""

from pathlib import Path
from typing import Any
lazy from dataclasses import asdict

import click

from xlembed.common.errors import UserError
lazy from coref.corpus.formats.registry import expand_input_paths
lazy from coref.metrics import scoring
lazy from xlembed.common.files import check_output_file, is_stdout, read_lines

from .console import INPUT_FILE, INPUT_PATH, OUTPUT_PATH, encoding_option, json_option, print_json, print_table
from .corpus import format_option

_TITLES = {"muc": "MUC", "bcub": "B³", "ceafe": "CEAF-e", "ceafm": "CEAF-m", "lea": "LEA", "blanc": "BLANC"}
_NON_SCORING = ("gold", "predicted", "baseline", "errors", "as_json")


@click.command()
@click.argument("gold", type=INPUT_PATH)
@click.argument("predicted", type=INPUT_PATH)
@click.option("--match", type=click.Choice(["exact", "partial", "head"]), help="The mention matching criterion.")
@click.option("--singletons/--no-singletons", default=None, help="Whether to score one-mention entities.")
@click.option("--zeros", type=click.Choice(["dependency", "position"]), help="How zero mentions are matched.")
@click.option(
    "--twinless",
    type=click.Choice(["keep", "cai-strube"]),
    help="How B³ and CEAF handle mentions that are on only one side.",
)
@click.option(
    "--align",
    type=click.Choice(["words", "characters"]),
    help="With characters, PREDICTED may have a different tokenisation.",
)
@click.option("--document", "ids", multiple=True, metavar="ID", help="Score only this document. May be repeated.")
@click.option("--documents", "id_file", type=INPUT_FILE, help="Score only the ids in this file, one per line.")
@click.option("--compare", "baseline", type=INPUT_PATH, help="Test significance against this prediction.")
@click.option("--errors", type=OUTPUT_PATH, metavar="FILE.html", help="Write an HTML error report.")
@click.option("--lang", "language", metavar="LANG", help="The language, for heads and words that the files lack.")
@format_option
@encoding_option
@json_option
def score(
    gold: Path,
    predicted: Path,
    ids: tuple[str, ...],
    id_file: Path | None,
    baseline: Path | None,
    errors: Path | None,
    as_json: bool,
    **parameters: Any,
) -> None:
    """Score predicted coreference against gold.

    The setting is the official one for GOLD's format unless options change it. CoNLL-2012: exact match, with
    singletons. CoNLL-U: head match, without singletons, zeros by dependency.
    """
    options = build_scoring_options(ids, id_file, **parameters)
    if errors:
        check_output_file(errors, expand_input_paths(filter(None, [baseline, id_file])))
    baseline_scores = scoring.score_files(gold, baseline, **options) if baseline else None
    scores = scoring.score_files(gold, predicted, errors=errors, **options)
    interval = scores.interval() if len(scores.documents) > 1 else None
    difference = scoring.compare(scores, baseline_scores) if baseline_scores else None
    err = is_stdout(errors)
    if as_json:
        comparison = (
            {"comparison": {"conll": baseline_scores.conll, **asdict(difference)}}
            if baseline_scores and difference
            else {}
        )
        print_json({**scores.as_dict(), "interval": interval, **comparison}, err=err)
        return
    rows = [
        [_TITLES.get(name, name), metric.precision, metric.recall, metric.f1] for name, metric in scores.metrics.items()
    ]
    print_table([["", "precision", "recall", "F1"], *rows], err=err)
    click.echo(f"\nCoNLL F1 {scores.conll:.2f}{_format_interval(interval)}", err=err)
    click.echo(f"{len(scores.documents):,} document{'s' * (len(scores.documents) != 1)}; {scores.signature}", err=err)
    if baseline_scores and difference:
        summary = f"{difference.difference:+.2f}{_format_interval(difference.interval if interval else None)}"
        click.echo(
            f"against {baseline} at {baseline_scores.conll:.2f}: {summary}, p = {difference.p_value:.4f}", err=err
        )


def build_scoring_options(ids: tuple[str, ...], id_file: Path | None, **parameters: Any) -> dict[str, Any]:
    """Return the keyword arguments of `score_files` for the command's `parameters`, `ids` and `id_file`.

    Parameters that do not affect the score are ignored. Raises `UserError` if `id_file` lists no ids.
    """
    options = {name: value for name, value in parameters.items() if value is not None and name not in _NON_SCORING}
    if ids or id_file:
        lines = read_lines(id_file, options.get("encoding", "utf-8")) if id_file else ()
        options["only"] = {*ids, *filter(None, map(str.strip, lines))}
        if not options["only"]:
            raise UserError("the file lists no document ids; write one id per line", id_file)
    return options


def _format_interval(bounds: tuple[float, float] | None) -> str:
    return f" (95% interval {bounds[0]:.2f} to {bounds[1]:.2f})" if bounds else ""
