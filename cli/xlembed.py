"""The `xlembed` command."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import xlembed
from xlembed.common.errors import UserError
from xlembed.common.files import is_stdout
from xlembed.common.language_codes import parse_language_code
from xlembed.presets import MAX_WORDS, PRESETS
lazy from coref.corpus.formats import read_corpus
lazy from coref.corpus.view import build_view
lazy from coref.text.language import load_language
lazy from xlembed.alignment import ALIGNED_FORMAT
lazy from xlembed.dictionary import read_dictionary
lazy from xlembed.induction import write_pairs

from .console import (
    INPUT_FILE,
    INPUT_PATH,
    OUTPUT_PATH,
    Program,
    encoding_option,
    json_option,
    print_json,
    print_table,
    show_progress,
)


def _parse_language(context: click.Context, parameter: click.Parameter, language: str | None) -> str | None:
    if language and Path(language).suffix.lower() == ".toml":
        return load_language(language).code
    return language and parse_language_code(language)


directory_argument = click.argument("directory", metavar="DIR", type=INPUT_PATH)
from_option = click.option(
    "--from",
    "language",
    metavar="LANG",
    callback=_parse_language,
    help="The language to translate from.  [default: the source]",
)


@click.group(cls=Program)
def main() -> None:
    """Align two languages' word vectors in a shared space, and translate words."""


@main.command()
@click.argument("source", type=INPUT_FILE)
@click.argument("target", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, help="The directory to write.")
@click.option(
    "--from", "source_language", metavar="LANG", callback=_parse_language, help="By default, from SOURCE's name."
)
@click.option(
    "--to", "target_language", metavar="LANG", callback=_parse_language, help="By default, from TARGET's name."
)
@click.option("--dictionary", type=INPUT_FILE, help="Seed pairs. By default the bundled ones, else identical words.")
@click.option("--eval", "evaluation", type=INPUT_FILE, help="A dictionary to score the result on.")
@click.option("--preset", type=click.Choice(list(PRESETS)), default="default", help="Sets the options below.")
@click.option(
    "--corpus",
    "corpora",
    type=(str, INPUT_PATH),
    multiple=True,
    metavar="LANG FILE",
    help="Keep this corpus's vocabulary.",
)
@click.option("--abtt", type=int, help="Principal components for All-but-the-Top to remove first.")
@click.option("--max-words", type=int, help=f"Words to read from each file.  [default: {MAX_WORDS}]")
@click.option("--start", type=click.Choice(["dictionary", "identical", "unsupervised"]), help="The seed pairs.")
@click.option("--mapping", type=click.Choice(["whitened", "orthogonal"]), help="`orthogonal` only rotates the source.")
@click.option("--normalise/--no-normalise", default=None, help="Length-normalise and centre before mapping.")
@click.option("--spelling", type=float, help="The weight of string similarity; 0 disables it.")
@click.option("--hubness", type=float, help="The weight of the hubness penalty; 1 is standard CSLS.")
@click.option("--rarity", type=float, help="The penalty on rare translations.")
@click.option("--refinements", type=int, help="Refinement iterations on mutual neighbours.")
@click.option("--refinement-words", type=int, help="The vocabulary size of a refinement.")
@click.option("--neighbours", type=int, help="The k of CSLS.")
@click.option("--exact/--approximate", default=None, help="The nearest-neighbour search method.")
@click.option("--seed", type=int, help="The random seed of self-learning.")
@encoding_option
@json_option
def align(
    source: Path,
    target: Path,
    output: Path,
    source_language: str | None,
    target_language: str | None,
    corpora: Sequence[tuple[str, Path]],
    as_json: bool,
    **options: Any,
) -> None:
    """Align the vector files SOURCE and TARGET."""
    inputs = [source, target, *filter(None, (options["dictionary"], options["evaluation"]))]
    ALIGNED_FORMAT.check_replaceable(output, [*inputs, *(path for _, path in corpora)])
    alignment = xlembed.align(
        source,
        target,
        languages=(source_language, target_language),
        corpus_words=_collect_corpus_words(corpora, options["encoding"]),
        progress=show_progress,
        **{name: value for name, value in options.items() if value is not None},
    )
    alignment.save(output)
    sizes = {side.language: len(side.vectors) for side in alignment.get_sides()}
    if as_json:
        print_json({**alignment.record["metrics"], "vocabulary": sizes})
    else:
        print_table(
            [
                *((f"{code} words", size) for code, size in sizes.items()),
                *_build_score_rows(alignment.record["metrics"]),
            ]
        )


def _collect_corpus_words(corpora: Sequence[tuple[str, Path]], encoding: str) -> dict[str, set[str]]:
    """Return, by language code, the words that a model would look up in `corpora`."""
    words = defaultdict(set)
    for name, path in corpora:
        language = load_language(name)
        for document in read_corpus(path, encoding=encoding, language=name):
            words[language.code].update(build_view(document, language).words)
    return words


def _build_score_rows(scores: Mapping[str, Any]) -> list[tuple[str, Any]]:
    if not scores:
        return []
    names = {"p_at_1": "P@1", "p_at_5": "P@5", "p_at_10": "P@10", "mrr": "MRR"}
    names["coverage"] = f"coverage ({scores['words']} words)"
    names["p_at_1_unlike"] = f"P@1, dissimilar spelling ({scores['unlike_words']} words)"
    return [(name, "-" if scores[key] is None else scores[key]) for key, name in names.items()]


@main.command()
@directory_argument
@click.argument("dictionary", type=INPUT_FILE)
@from_option
@encoding_option
@json_option
def evaluate(directory: Path, dictionary: Path, language: str | None, encoding: str, as_json: bool) -> None:
    """Score the translations in DIR against DICTIONARY."""
    scores = asdict(xlembed.evaluate(xlembed.load(directory), dictionary, language, encoding))
    if as_json:
        print_json(scores)
    else:
        print_table(_build_score_rows(scores))


@main.command()
@directory_argument
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@from_option
@click.option("-k", type=click.IntRange(1), default=1, help="Translations to show for each word, up to 10.")
@json_option
def translate(directory: Path, words: Sequence[str], language: str | None, k: int, as_json: bool) -> None:
    """Print the best translations of each WORD, with their scores."""
    alignment = xlembed.load(directory)
    translations = {word: alignment.translate(word, language, k) for word in words}
    if as_json:
        print_json(
            {
                word: [{"word": translation, "score": score} for translation, score in ranked]
                for word, ranked in translations.items()
            }
        )
    else:
        print_table((word, *translation) for word, ranked in translations.items() for translation in ranked)
    if missing := [word for word, ranked in translations.items() if not ranked]:
        source_side, target_side = alignment.get_sides(language)
        raise UserError(
            f"no {source_side.language} vector for {', '.join(map(repr, missing))}; check the spelling, or "
            f"reverse the direction with --from {target_side.language}"
        )


@main.command()
@directory_argument
@click.option(
    "-o", "--output", type=OUTPUT_PATH, required=True, help="The directory for the two LANG.aligned.vec files."
)
def export(directory: Path, output: Path) -> None:
    """Write the aligned vectors as .vec files."""
    for path in xlembed.export(xlembed.load(directory), output, show_progress):
        click.echo(path)


@main.command()
@click.argument("vectors", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, help="The .vec or .vec.gz file to write, or -.")
@click.option("-d", "--components", type=int, help="Components to remove.  [default: the dimension / 100]")
@click.option("--max-words", type=click.IntRange(1), default=MAX_WORDS, help="Words to read and write.")
@encoding_option
def abtt(vectors: Path, output: Path, components: int | None, max_words: int, encoding: str) -> None:
    """Remove the mean and the top principal components from a vector file (All-but-the-Top)."""
    result = xlembed.abtt(vectors, output, components, max_words, encoding, show_progress)
    print_table([("words", len(result))], err=is_stdout(output))


@main.command()
@directory_argument
@click.option("-o", "--output", type=OUTPUT_PATH, default="-", help="The file to write; - is stdout.")
@from_option
@click.option("--size", type=click.IntRange(1), help="The maximum number of pairs.")
@click.option("--min-score", default=0.0, help="The minimum score.")
@click.option("--exclude", type=INPUT_FILE, multiple=True, help="A dictionary whose words are excluded.")
@encoding_option
def dictionary(
    directory: Path,
    output: Path,
    language: str | None,
    size: int | None,
    min_score: float,
    exclude: Sequence[Path],
    encoding: str,
) -> None:
    """Induce a dictionary of mutual best translations, with scores."""
    excluded = [*pair for path in exclude for pair in read_dictionary(path, encoding=encoding).pairs]
    pairs = xlembed.induce(xlembed.load(directory), language, size, min_score, excluded)
    write_pairs(pairs, output, [*exclude, *directory.iterdir()])


@main.command()
@directory_argument
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, help="The .png, .svg or .pdf file to write, or -.")
@click.option("--originals", type=INPUT_FILE, nargs=2, help="The two vector files, if they have moved.")
@click.option("--abtt", "components", type=click.IntRange(0), help="Principal components to show as removed.")
@encoding_option
def plot(directory: Path, output: Path, **options: Any) -> None:
    """Plot word pairs before and after alignment, and the variance that All-but-the-Top removes."""
    xlembed.plot(xlembed.load(directory), output, **options)
