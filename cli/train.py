"""`coref train` and `coref distill`."""

import os
from collections.abc import Callable
from dataclasses import asdict
from functools import reduce
from typing import Any, get_args

import click

from coref.models.settings import MentionSource, ModelKind
lazy from coref.training import run

from .console import (
    INPUT_FILE,
    INPUT_PATH,
    OUTPUT_PATH,
    encoding_option,
    json_option,
    print_json,
    print_table,
    show_progress,
)
from .corpus import format_option

type Command = Callable[..., Any]


def make_corpus_option(name: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(name, type=(str, INPUT_PATH), multiple=True, metavar="LANG F", **settings)


_TRAINING_OPTIONS: tuple[Callable[[Command], Command], ...] = (
    make_corpus_option("--dev", help="A corpus that selects the epoch and the thresholds.  [default: a held-out part]"),
    make_corpus_option("--pretrain", help="A corpus to learn from before the last phase, such as a translated one."),
    make_corpus_option("--treebank", help="A Universal Dependencies file that trains the tagger only."),
    click.option(
        "-o", "--output", type=OUTPUT_PATH, required=True, metavar="DIR", help="The model directory to write."
    ),
    click.option("--vectors", type=INPUT_PATH, metavar="DIR", help="A directory from `xlembed align`."),
    click.option("--encoder", metavar="NAME", help="A Hugging Face encoder, by name or directory."),
    click.option("--finetune", is_flag=True, help="Train the encoder too, in a last phase if no other phase does."),
    click.option("--model", type=click.Choice(get_args(ModelKind.__value__)), help="[default: end-to-end]"),
    click.option(
        "--mentions",
        type=click.Choice(get_args(MentionSource.__value__)),
        help="The source of mentions.  [default: predicted; gold for the ranker]",
    ),
    click.option(
        "--parser",
        type=(str, str),
        multiple=True,
        metavar="LANG NAME|DIR",
        help="The spaCy pipeline for --mentions rules.  [default: LANG_core_news_md]",
    ),
    click.option("--preset", default="default", metavar="NAME", help="A recipe: default, thesis or prazak-konopik."),
    click.option("--config", type=INPUT_FILE, metavar="F.toml", help="Settings that override the preset's."),
    click.option("--init", metavar="DIR|NAME", help="Adapt this model: a directory, base, fast or accurate."),
    click.option("--seed", type=int, help="[default: 0]"),
    click.option("--device", metavar="NAME", help="cpu, cuda, cuda:N or mps.  [default: cuda if available, else cpu]"),
    click.option("--resume", is_flag=True, help="Continue from the checkpoint that the same command left."),
    format_option,
    encoding_option,
    json_option,
)


def add_training_options(command: Command) -> Command:
    return reduce(lambda decorated, option: option(decorated), reversed(_TRAINING_OPTIONS), command)


@click.command()
@make_corpus_option("--train", required=True, help="A labelled corpus. The model predicts in the style of the first.")
@add_training_options
def train(as_json: bool, **options: Any) -> None:
    """Train a coreference model."""
    _print_result(run.train(**options, progress=show_progress), as_json)


@click.command()
@click.option("--teacher", required=True, metavar="DIR|NAME", help="The model that labels the text.")
@make_corpus_option("--text", required=True, help="Raw text: a file, a directory, or JSON Lines with a text field.")
@click.option("--max-words", type=click.IntRange(1), help="Label only this many words, the densest in pronouns.")
@make_corpus_option("--train", help="A labelled corpus to learn from as well.")
@add_training_options
def distill(as_json: bool, **options: Any) -> None:
    """Train a student model on raw text that a teacher model labels."""
    _print_result(run.distill(**options, progress=show_progress), as_json)


def _print_result(result: run.TrainingResult, as_json: bool) -> None:
    if os.environ.get("RANK", "0") != "0":  # under torchrun, only rank 0 prints
        return
    if as_json:
        print_json(asdict(result))
    else:
        dev_score = "no dev corpus" if result.dev_conll is None else result.dev_conll
        print_table([("epochs", len(result.history)), ("dev CoNLL F1", dev_score)])
