"""Conversion of a corpus between formats."""

import re
from collections import Counter
from dataclasses import replace

from coref.corpus.formats.labels import LabelSet
from coref.corpus.formats.registry import detect_format, get_format_by_suffix, read_corpus, write_corpus
from coref.corpus.plain import strip_annotations
from coref.corpus.preprocessing import preprocess_document
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, is_stdout
from xlembed.common.progress import Progress, ignore_progress


def convert(
    source: PathName,
    output: PathName,
    *,
    format: str | None = None,
    to: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    text_field: str | None = None,
    labels: LabelSet | None = None,
    style: str | None = None,
    plain: bool = False,
    preprocess: bool = False,
    ids: str | None = None,
    part: str | None = None,
    progress: Progress = ignore_progress,
) -> Counter[str]:
    """Write the corpus `source` to `output`, and return the counts of the data that the output format omits.

    `format`, `encoding`, `language`, `text_field` and `labels` are passed to `read_corpus`. The output format is `to`,
    else that of the suffix of `output`, else `format`; standard output (`-`) defaults to the format of `source`.

    `style` replaces the annotation style, `plain` applies `strip_annotations` and `preprocess` applies
    `preprocess_document`. `ids` is a regular expression that selects the documents in whose id it is found. Of those,
    `part="2/3"` selects every third, starting at the second, and `"2-3/3"` two such parts. `progress` wraps the stream.

    Raises `UserError` if the input, `ids` or `part` is invalid, or if `output` would replace an input file.
    """
    documents = read_corpus(
        source, format, encoding, language, text_field, labels=labels or ("gold" if plain else None)
    )
    if ids is not None:
        try:
            pattern = re.compile(ids)
        except re.PatternError as error:
            raise UserError(f"invalid --ids {ids!r}; expected a regular expression ({error})") from None
        documents = (document for document in documents if pattern.search(document.id))
    if part is not None:
        first, last, count = parse_part(part)
        documents = (document for index, document in enumerate(documents) if first <= index % count + 1 <= last)
    if preprocess:
        documents = map(preprocess_document, documents)
    if plain:
        documents = map(strip_annotations, documents)
    if style:
        documents = (replace(document, style=style) for document in documents)
    output_format = to or (
        detect_format(source, format) if is_stdout(output) else get_format_by_suffix(output) or format
    )
    return write_corpus(progress(documents, "converting"), output, output_format, [source])


def parse_part(part: str) -> tuple[int, int, int]:
    """Return the first part, the last part and the part count in `K/N` or `K-M/N`. Raises `UserError` otherwise."""
    if match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?/(\d{1,9})", part):
        first, last, count = int(match[1]), int(match[2] or match[1]), int(match[3])
        if 0 < first <= last <= count:
            return first, last, count
    raise UserError(f"invalid --part {part!r}; expected K/N or K-M/N with 1 <= K <= M <= N, such as 2/3")
