"""Seeded corruption of each input file type. Corpus files are covered by the round-trip tests."""

import random
from pathlib import Path

import pytest
from xlcoref.pipeline.file import PipelineFile

from augment.pairs import read_pairs
from augment.translators.precomputed import PrecomputedTranslations
from coref.corpus.raw_text import read_raw
from coref.text.language import load_language
from coref.text.normalise import normalise
from coref.training.config import load_config
from xlembed.common.errors import UserError
from xlembed.dictionary import read_dictionary
from xlembed.vectors import read_vectors

ROOT = Path(__file__).parents[2]
FRAGMENTS = [*'()[]{}|-_=.,;#"*\\\t\n\r\0 01', "", "nan", "true", "[]", '""', "9" * 400, "9" * 5000, "[" * 2000]


def load_and_apply_language(path):
    language = load_language(path)
    words = [word.form for word in read_raw("O home viu a casa do Xoán. Dr. Pérez foi á praia.", language).words]
    return [language.get_agreement([word]) for word, _ in normalise(words, language)]


READERS = {
    "words.vec": (read_vectors, "3 2\ncão 0.5 -1\nrua 1e-3 2\n, 1 1\n".encode()),
    "words.bin": (read_vectors, b"2 2\nrua \0\0\x80?\0\0\x80?\nsol \0\0\0?\0\0\x80?\n"),
    "words.csv": (read_dictionary, 'source,target\nperro,cão\n"calle","rua"\n'.encode()),
    "pairs.tsv": (read_pairs, "el perro\to cão\t0-0 1-1\nsí\tsim\n".encode()),
    "lines.txt": (lambda path: PrecomputedTranslations(path, 2).read_next(["a", "b"]), "O cão.\nSim.\n".encode()),
    "training.toml": (
        lambda path: load_config("default", path, {}, {}),
        (ROOT / "tests/faults/training.toml").read_bytes(),
    ),
    "pipeline.toml": (PipelineFile.read, (ROOT / "cli/sample/demo.toml").read_bytes()),
    "gl.toml": (load_and_apply_language, (ROOT / "coref/text/languages/gl.toml").read_bytes()),
}


@pytest.mark.filterwarnings("ignore:Possible nested set:FutureWarning")
@pytest.mark.parametrize("name", READERS)
def test_corrupted_file_is_read_or_rejected_with_a_one_line_error_that_names_it(tmp_path, name):
    read, original = READERS[name]
    rng, fragments, rejected_count = random.Random(0), [*map(str.encode, FRAGMENTS), b"\xff"], 0
    for number in range(200):
        index, path = rng.randrange(len(original) + 1), tmp_path / f"{number}-{name}"
        path.write_bytes(original[:index] + rng.choice(fragments) + original[index + rng.choice([0, 1, 2, 9]) :])
        try:
            read(path)
        except UserError as error:
            assert str(error).startswith(f"{path}:") and "\n" not in str(error)
            rejected_count += 1
    assert 0 < rejected_count < 200
