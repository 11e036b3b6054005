"""The `xlcoref` command."""

import sys
from pathlib import Path
from typing import Any

import click

from augment.settings import Settings
lazy from coref.inference.terminal import render_brackets

from .augment import source_option, target_option
from .console import INPUT_FILE, INPUT_PATH, OUTPUT_PATH, Program, encoding_option, json_option, print_json, print_table
from .corpus import format_option
lazy from .bootstrap.estimate import format_estimates
lazy from .bootstrap.run import bootstrap as run_bootstrap
lazy from .demo import run_demo
lazy from .pipeline.run import run as run_pipeline
lazy from .pipeline.runner import StepResult
lazy from .pipeline.tables import format_cells, serialize_row

force_option = click.option(
    "--force", is_flag=True, help="Replace outputs that were edited, or that the pipeline did not write."
)


@click.group(cls=Program)
def main() -> None:
    """Run all three stages: align vectors, translate a corpus, train a model."""


@main.command()
@click.argument("pipeline", type=INPUT_FILE)
@click.argument("steps", metavar="[STEP]...", nargs=-1)
@click.option("-o", "--output", type=OUTPUT_PATH, metavar="DIR", help="Overrides the file's output directory.")
@click.option("--variant", "variants", multiple=True, metavar="NAME", help="A variant to run; overrides the grid's.")
@click.option("--seed", "seeds", type=int, multiple=True, help="A seed to run; overrides the grid's.")
@click.option("--dry-run", is_flag=True, help="Validate the file and its inputs, and list the steps to run.")
@force_option
@json_option
def run(as_json: bool, **options: Any) -> None:
    """Run the out-of-date steps of the TOML file PIPELINE, or only each STEP and its dependencies."""
    report = run_pipeline(**options)
    if as_json:
        print_json({"steps": _serialize_results(report.outcomes), "grid": list(map(serialize_row, report.rows))})
    elif report.rows:
        print_table(format_cells(report.rows))
        click.echo("\n" + "\n".join(map(str, report.files)))
    else:
        _print_results(report.outcomes)


@main.command()
@click.argument("corpus", type=INPUT_PATH)
@source_option
@target_option
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, metavar="DIR", help="The directory for all outputs.")
@click.option(
    "--text", type=INPUT_PATH, multiple=True, help="Raw text in the target language to learn from. Repeatable."
)
@click.option(
    "--vectors",
    type=(INPUT_FILE, INPUT_FILE),
    metavar="SRC TGT",
    help="Word vector files to align and train on, in place of the default encoder.",
)
@click.option(
    "--translator",
    default=Settings.translator,
    metavar="NAME",
    help="apertium, lexicon (needs --vectors), hf:MODEL, or google, which sends the corpus to Google.",
)
@click.option("--dictionary", type=INPUT_FILE, help="Seed pairs for --vectors.  [default: the translator's word links]")
@click.option("--encoder", metavar="NAME|DIR", help="A Hugging Face encoder to fine-tune, in place of the default.")
@click.option("--device", metavar="NAME", help="cpu, cuda, cuda:N or mps.  [default: cuda if available, else cpu]")
@format_option
@encoding_option
@click.option("--text-field", metavar="NAME", help="The JSON Lines field of --text to read.  [default: text]")
@click.option("--dry-run", is_flag=True, help="Write DIR/pipeline.toml and estimate the time, but run no step.")
@force_option
@json_option
def bootstrap(as_json: bool, **options: Any) -> None:
    """Train a model for a language without labels, from the labelled CORPUS in another.

    Writes DIR/pipeline.toml, runs it, and leaves DIR/model and DIR/report.html. Repeat the command to resume after an
    interruption, or to apply your edits to DIR/pipeline.toml.
    """
    result = run_bootstrap(**options)
    names = ["pipeline"] if options["dry_run"] else ["pipeline", "model", "report"]
    paths = {name: str(getattr(result, name)) for name in names}
    if as_json:
        estimates = {estimate.id: estimate.seconds for estimate in result.estimates}
        print_json({**paths, "steps": _serialize_results(result.steps), "estimated_seconds": estimates})
        return
    if options["dry_run"]:
        click.echo(format_estimates(result.estimates))
    else:
        _print_results(result.steps)
    click.echo("".join(f"\n{name}: {path}" for name, path in paths.items()))


@main.command()
@click.option("-o", "--output", type=OUTPUT_PATH, metavar="DIR", help="Keep the vectors, corpus and model in DIR.")
def demo(output: Path | None) -> None:
    """Train on a small Spanish sample, translated, and show the entities of a Portuguese text."""
    step_results, prediction = run_demo(output)
    _print_results(step_results)
    click.echo("\nA Portuguese text that this small model has not seen:\n")
    click.echo(render_brackets(prediction, colour=sys.stdout.isatty()).strip() + "\n")
    for number, entity in enumerate(prediction.entities, 1):
        click.echo(f"{number}: {', '.join(mention.text for mention in entity.mentions)}")


def _serialize_results(step_results: list[StepResult]) -> dict[str, Any]:
    return {
        result.step.id: {
            "status": result.status,
            "seconds": result.seconds,
            "output": str(result.step.output),
            "result": result.result,
        }
        for result in step_results
    }


def _print_results(step_results: list[StepResult]) -> None:
    print_table(
        (result.step.id, result.status, "" if result.seconds is None else f"{result.seconds:.0f} s", result.summary)
        for result in step_results
    )
