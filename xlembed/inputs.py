"""Reading, validating and preprocessing the two input vector sets."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xlembed.common.errors import UserError
from xlembed.common.files import PathName
from xlembed.common.language_codes import find_language_code
from xlembed.preprocessing import apply_all_but_the_top, normalise_matrix
from xlembed.presets import Settings
from xlembed.search.worker import WorkerProcess
from xlembed.vector_files import FastTextFile, detect_vector_format
from xlembed.vectors import Vectors, read_vectors


@dataclass(frozen=True)
class VectorInput:
    """One language's preprocessed vectors, and their manifest record."""

    vectors: Vectors
    record: Mapping[str, Any]


def resolve_languages(
    source: PathName | Vectors,
    target: PathName | Vectors,
    languages: tuple[str | None, str | None],
    corpus_languages: Collection[str],
) -> tuple[str, str]:
    """Return `languages`, inferring a missing code from the file name of `source` or `target`.

    Raises `UserError` if a code is unknown, the two are equal, or one of `corpus_languages` is neither.
    """
    codes = languages[0] or _infer_language(source), languages[1] or _infer_language(target)
    if not all(codes) or codes[0] == codes[1]:
        raise UserError("the vectors need two different languages; name them with --from and --to")
    for language in corpus_languages:
        if language not in codes:
            raise UserError(
                f"--corpus is for {language}, but the vectors are for {' and '.join(codes)}; use one of them"
            )
    return codes


def _infer_language(vectors: PathName | Vectors) -> str:
    """Return `es` for `es.vec`, `cc.es.300.bin` or `spanish.txt`, or else the file name up to its first dot."""
    if isinstance(vectors, Vectors):
        return ""
    name = re.sub(r"^(cc|wiki)\.(?=.+\.)", "", Path(vectors).name.lower().removesuffix(".gz"))
    codes = [part for part in re.split(r"[._-]", Path(name).stem) if re.fullmatch("[a-z]{2}", part)]
    prefix = name.partition(".")[0]
    return codes[0] if codes else (prefix.isalpha() and find_language_code(prefix)) or prefix


def read_inputs(
    sources: tuple[PathName | Vectors, PathName | Vectors],
    extra_words: list[Collection[str]],
    settings: Settings,
    encoding: str,
    worker: WorkerProcess,
) -> list[VectorInput]:
    """Read and preprocess both `sources` as `settings` specify, keeping each one's `extra_words`.

    `worker` reads the second file concurrently, unless a source is in memory or is a fastText model, which takes
    gigabytes. Raises `UserError` if a file is invalid in `encoding` or the dimensions differ.
    """
    first, second = (
        (source, set(words), settings, encoding) for source, words in zip(sources, extra_words, strict=True)
    )
    if any(isinstance(source, Vectors) or detect_vector_format(source) is FastTextFile for source in sources):
        inputs = [_read_input(*first), _read_input(*second)]
    else:
        wait_for_result = worker.submit(_read_input, *second)
        inputs = [_read_input(*first), wait_for_result()]
    dimensions = [vector_input.vectors.dimension for vector_input in inputs]
    if dimensions[0] != dimensions[1]:
        raise UserError(
            f"the target vectors have {dimensions[1]} dimensions and the source vectors have {dimensions[0]}; use "
            "two files of the same dimension",
            inputs[1].record["path"],
        )
    return inputs


def _read_input(
    source: PathName | Vectors, extra_words: Collection[str], settings: Settings, encoding: str
) -> VectorInput:
    if isinstance(source, Vectors):
        path, vectors = None, source.validate()
    else:
        path, vectors = str(source), read_vectors(source, settings.max_words, extra_words, encoding)
    if len(vectors) < settings.neighbours:
        raise UserError(
            f"the vocabulary has {len(vectors)} words, fewer than the {settings.neighbours} neighbours of CSLS; use "
            "more words, or lower --neighbours",
            path,
        )
    digest = hashlib.sha256("\n".join(vectors.words).encode())  # hashes the rows read, not the whole file
    digest.update(vectors.matrix.data)
    if settings.abtt:
        vectors = replace(vectors, matrix=apply_all_but_the_top(vectors.matrix, settings.abtt))
    if settings.normalise:
        vectors = replace(vectors, matrix=normalise_matrix(vectors.matrix))
    return VectorInput(vectors, {"path": path, "words": len(vectors), "sha256": digest.hexdigest()})
