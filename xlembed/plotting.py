"""Plots of word pairs before and after alignment, and of the variance that All-but-the-Top removes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from xlembed.alignment import Alignment
from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import PathName, is_stdout, write_atomically
from xlembed.dictionary import Pair
from xlembed.induction import induce
from xlembed.preprocessing import centre_rows, compute_principal_components, get_default_component_count, normalise_rows
from xlembed.string_similarity import has_similar_spelling
from xlembed.vectors import Floats, Vectors, read_vectors

_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#0072b2", "#d55e00")
_PAIR_COUNT = 8
_MAX_STRIDE = 10
"""Adjacent pairs in score order are often inflections of one word, whose labels would overlap."""
_CANDIDATE_PAIR_COUNT = 3000
_MAX_WORDS = 20_000
_MAX_COMPONENTS = 20


def plot(
    alignment: Alignment,
    output: PathName,
    words: Sequence[str] = (),
    originals: tuple[PathName, PathName] | None = None,
    components: int | None = None,
    encoding: str = "utf-8",
) -> None:
    """Plot the source `words` of `alignment` and their translations to `output`, a `.png`, `.svg` or `.pdf` file.

    `originals` are the input vector files, in `encoding`, if they have moved. `components` is the number of principal
    components to show as removed: by default the alignment's `abtt`, or else dimension / 100. Raises `UserError` if
    matplotlib or an original file is missing, or a word is out of vocabulary.
    """
    require_extra("matplotlib", "plot")
    suffix = ".png" if is_stdout(output) else Path(output).suffix.lower()
    if suffix not in _FORMATS:
        raise make_unknown_name_error("image format", suffix, _FORMATS, output)
    pairs = [_translate_word(alignment, word) for word in words] or _select_example_pairs(alignment)
    columns = list(zip(*pairs, strict=True))
    paths = originals or (_find_original_file(alignment, "source"), _find_original_file(alignment, "target"))
    with write_atomically(output, paths) as temporary_path:
        before = [read_vectors(path, _MAX_WORDS, column, encoding) for path, column in zip(paths, columns, strict=True)]
        after = [side.vectors for side in alignment.get_sides()]
        figure = Figure(figsize=(16, 5.5), layout="constrained")
        left, middle, right = figure.subplots(1, 3)
        for axes, title, vectors in ((left, "Before alignment", before), (middle, "After alignment", after)):
            _draw_pairs(axes, title, [_get_unit_vectors(*side) for side in zip(vectors, columns, strict=True)], pairs)
        if components is None:
            components = alignment.record["settings"]["abtt"] or get_default_component_count(before[0].dimension)
        _draw_variance(right, before, alignment.languages, components)
        figure.savefig(temporary_path, format=suffix[1:], dpi=110)


def _find_original_file(alignment: Alignment, role: str) -> Path:
    path = alignment.get_input_path(role)
    if path is None or not path.is_file():
        raise UserError(f"the original {role} vectors were not found; name both files with --originals", path)
    return path


def _translate_word(alignment: Alignment, word: str) -> Pair:
    for translation, _ in alignment.translate(word):
        return word, translation
    raise UserError(f"{word!r} is not in the {alignment.languages[0]} vocabulary; choose another")


def _select_example_pairs(alignment: Alignment) -> list[Pair]:
    """Return high-scoring pairs of frequent words, preferring dissimilar spellings."""
    pairs = induce(alignment, size=_CANDIDATE_PAIR_COUNT, min_score=-np.inf)
    pairs.sort(key=lambda pair: (has_similar_spelling(*pair[:2]), not pair[0].isalpha(), -pair[2]))
    stride = max(1, min(_MAX_STRIDE, len(pairs) // _PAIR_COUNT))
    return [(word, translation) for word, translation, _ in pairs[::stride][:_PAIR_COUNT]]


def _get_unit_vectors(vectors: Vectors, words: Sequence[str]) -> Floats:
    rows = [row for word in words if (row := vectors.find(word)) is not None]
    if len(rows) < len(words):
        raise UserError(
            "the original vectors lack a plotted word; pass the files that were aligned to --originals, source first"
        )
    return normalise_rows(vectors.matrix[rows])


def _draw_pairs(axes: Axes, title: str, sides: Sequence[Floats], pairs: Sequence[Pair]) -> None:
    points = centre_rows(np.vstack(sides))
    source, target = np.split(points @ compute_principal_components(points)[1][:, :2], 2)
    for start, end, pair in zip(source, target, pairs, strict=True):
        axes.plot([start[0], end[0]], [start[1], end[1]], color="0.8", linewidth=0.8, zorder=0)
        offsets = (4, -12) if start[1] >= end[1] else (-12, 4)  # separates the labels of a close pair
        for point, word, colour, offset in zip((start, end), pair, _COLOURS, offsets, strict=True):
            axes.plot(*point, "o", color=colour, markersize=4)
            axes.annotate(word, point, (3, offset), textcoords="offset points", color=colour, parse_math=False)
    axes.set(title=title, xticks=[], yticks=[], xlabel="the two principal directions of the words shown")
    axes.margins(0.15)


def _draw_variance(axes: Axes, originals: Sequence[Vectors], languages: Sequence[str], components: int) -> None:
    for vectors, language, colour, offset in zip(originals, languages, _COLOURS, (-0.2, 0.2), strict=True):
        variances = compute_principal_components(centre_rows(vectors.matrix))[0]
        percentages = 100 * variances / variances.sum()
        leading = percentages[:_MAX_COMPONENTS]
        label = f"{language}: {percentages[:components].sum():.1f}% removed"
        axes.bar(np.arange(1, len(leading) + 1) + offset, leading, width=0.4, color=colour, label=label)
    axes.axvspan(0.5, components + 0.5, color="0.9", zorder=0)
    axes.set(title=f"All-but-the-Top, D = {components}", xlabel="principal direction", ylabel="variance (%)")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
