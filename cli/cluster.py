"""The `--scheduler` option of the commands that can run on a cluster."""

import logging

import click


def _disable_client_logging(context: click.Context, parameter: click.Parameter, address: str | None) -> str | None:
    """Silence Dask's client, which logs a traceback for a lost scheduler. The command reports that in one line."""
    if address is not None:
        logging.getLogger("distributed.client").disabled = True
    return address


scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    callback=_disable_client_logging,
    help="Run on this Dask cluster. The output is then a directory with one file for each input, and a rerun skips "
    "the complete ones.",
)
