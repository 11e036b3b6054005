"""Writing vectors in the `.vec` text format of fastText and gensim."""

import gzip
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from xlembed.alignment import Alignment
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, check_output_file, is_stdout, write_atomically
from xlembed.common.progress import Progress, ignore_progress
from xlembed.float_format import format_rows
from xlembed.preprocessing import apply_all_but_the_top, get_default_component_count
from xlembed.presets import MAX_WORDS
from xlembed.vectors import Vectors, read_vectors

_SEPARATORS = re.compile("[ \t\r\n]")


def export(alignment: Alignment, folder: PathName, progress: Progress = ignore_progress) -> list[Path]:
    """Write `LANGUAGE.aligned.vec` for both languages of `alignment` into the directory `folder`; return the paths.

    Raises `UserError` if a file is not writable or is an input of the alignment.
    """
    if is_stdout(folder):
        raise UserError("export writes two files and cannot use standard output (-); name a directory")
    inputs = [path for role in ("source", "target") if (path := alignment.get_input_path(role))]
    paths = [Path(folder, f"{language}.aligned.vec") for language in alignment.languages]
    with ExitStack() as stack:
        temporary_paths = [stack.enter_context(write_atomically(path, inputs)) for path in paths]
        for side, temporary_path in zip(alignment.get_sides(), temporary_paths, strict=True):
            with temporary_path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(_format_lines(side.vectors, progress))
    return paths


def abtt(
    path: PathName,
    output: PathName,
    components: int | None = None,
    max_words: int = MAX_WORDS,
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
) -> Vectors:
    """Apply All-but-the-Top to the first `max_words` vectors of `path`, write them to `output` and return them.

    `components` defaults to dimension / 100. Raises `UserError` if `path` is invalid in `encoding`, `components` is out
    of range or `output` is not writable.
    """
    check_output_file(output, [path])
    vectors = read_vectors(path, max_words, encoding=encoding)
    component_count = get_default_component_count(vectors.dimension) if components is None else components
    result = Vectors(vectors.words, apply_all_but_the_top(vectors.matrix, component_count))
    write_vectors(result, output, progress)
    return result


def write_vectors(vectors: Vectors, path: PathName, progress: Progress = ignore_progress) -> None:
    """Atomically write `vectors` to the `.vec` file `path`, gzip-compressed if its suffix is `.gz`."""
    with write_atomically(path) as temporary_path:
        if Path(path).suffix.lower() == ".gz":
            file = gzip.open(temporary_path, "wt", compresslevel=1, encoding="utf-8", newline="\n")  # noqa: SIM115
        else:
            file = temporary_path.open("w", encoding="utf-8", newline="\n")
        with file:
            file.writelines(_format_lines(vectors, progress))


def _format_lines(vectors: Vectors, progress: Progress) -> Iterable[str]:
    yield f"{len(vectors)} {vectors.dimension}\n"
    for word, row in progress(zip(vectors.words, format_rows(vectors.matrix), strict=True), "writing", len(vectors)):
        # other readers split a row at its first space, so one inside a word becomes a no-break space
        yield f"{_SEPARATORS.sub('\N{NO-BREAK SPACE}', word)}{row}\n"
