"""The exception for invalid input, options or environments."""

from importlib.util import find_spec
from os import PathLike


class UserError(Exception):
    """An error that the user can fix, formatted as `path:line: message`. `message` ends with the fix."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        location = "".join(f"{part}:" for part in (path, line) if part is not None)
        super().__init__(f"{location} {message}".lstrip())


def require_extra(module: str, extra: str) -> None:
    """Raise `UserError` with the command that installs `extra`, unless `module` is installed."""
    if find_spec(module) is None:
        raise UserError(f"the {module} package is not installed; in a clone of xlcoref, run: pip install '.[{extra}]'")
