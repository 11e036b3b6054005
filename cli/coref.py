"""The `coref` command."""

import click

from .console import Program
from .corpus import convert, stats
from .predict import download, predict
from .score import score
from .train import distill, train


@click.group(cls=Program)
def main() -> None:
    """Train, run and score coreference models."""


main.add_command(predict)
main.add_command(download)
main.add_command(train)
main.add_command(distill)
main.add_command(score)
main.add_command(convert)
main.add_command(stats)
