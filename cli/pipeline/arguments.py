"""Conversion of a step's TOML table to a command line. Its keys are the command's arguments and long options."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError

type Argument = str | Path
type ArgumentResolver = Callable[[str, click.ParamType[Any], str], Argument]
"""Maps a key, its parameter type and its string value to the command-line argument."""

_RESERVED_KEYS = frozenset({"json", "resume", "output"})
"""Options that the runner sets."""


def get_parameters(command: click.Command) -> dict[str, click.Parameter]:
    """Return the parameters of `command` that a step may set, by key."""
    parameters = {max(parameter.opts, key=len).removeprefix("--"): parameter for parameter in command.params}
    return {key: parameter for key, parameter in parameters.items() if key not in _RESERVED_KEYS}


def parse_values(command: click.Command, table: Mapping[str, Any], resolve: ArgumentResolver) -> dict[str, Any]:
    """Validate a step's `table` against `command`, passing string and path values through `resolve`.

    Returns, by key, a flag's boolean or one argument list per occurrence of the option.
    Raises `UserError` for an unknown key, a missing required key or a value of the wrong type.
    """
    parameters = get_parameters(command)
    for key in table.keys() - parameters.keys():
        raise make_unknown_name_error("key", key, {*parameters, "output"})
    for key, parameter in parameters.items():
        if parameter.required and table.get(key, []) == []:
            raise UserError(f"the required key {key!r} is missing; add it")
    return {key: _parse_value(key, parameters[key], table[key], resolve) for key in parameters if key in table}


def build_command_line(command: click.Command, values: Mapping[str, Any]) -> list[Argument]:
    """Return the arguments that pass `values`, as returned by `parse_values`, to `command`."""
    parameters = get_parameters(command)
    command_line: list[Argument] = []
    for key, value in values.items():
        parameter = parameters[key]
        if isinstance(value, bool):
            command_line += [f"--{key}"] if value else parameter.secondary_opts[:1]
        else:
            prefix = [] if isinstance(parameter, click.Argument) else [f"--{key}"]
            command_line += [*(*prefix, *arguments) for arguments in value]
    return command_line


def _parse_value(
    key: str, parameter: click.Parameter, value: Any, resolve: ArgumentResolver
) -> bool | list[list[Argument]]:
    if isinstance(parameter, click.Option) and parameter.is_flag:
        if not isinstance(value, bool):
            raise UserError(f"{key} must be true or false, not {value!r}")
        return value
    is_repeatable = parameter.multiple or parameter.nargs == -1
    if not isinstance(parameter.type, click.Tuple):
        items = value if is_repeatable and isinstance(value, list) else [value]
        return [[_parse_argument(key, parameter.type, item, resolve)] for item in items]
    types = parameter.type.types
    if not isinstance(value, list) or not all(isinstance(pair, list) and len(pair) == len(types) for pair in value):
        raise UserError(f'{key} must be a list of pairs, such as [["pt", "corpus.conllu"]], not {value!r}')
    return [
        [_parse_argument(key, item_type, item, resolve) for item_type, item in zip(types, pair, strict=True)]
        for pair in value
    ]


def _parse_argument(key: str, value_type: click.ParamType[Any], value: Any, resolve: ArgumentResolver) -> Argument:
    if type(value) not in (str, int, float):
        raise UserError(f"{key} must be one string or number, not {value!r}")
    if isinstance(value_type, click.Choice) and value not in value_type.choices:
        raise make_unknown_name_error(key, str(value), value_type.choices)
    if isinstance(value_type, click.Path | click.types.StringParamType):
        return resolve(key, value_type, str(value))
    try:
        value_type.convert(str(value), None, None)
    except click.BadParameter as error:
        raise UserError(f"{key}: {error.message}") from None
    return str(value)
