from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from xlcoref.xlembed import main

import xlembed
from xlembed.vector_export import write_vectors
from xlembed.vectors import Vectors


def generate_languages(word_count=400, dimension=16, noise=0.1, seed=0):
    """Return two noisy views of one clustered space, in which row n translates row n and no spelling is shared."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(12, dimension)) * np.linspace(2, 0.5, dimension)
    latent_vectors = centres[rng.zipf(1.5, word_count) % 12] + rng.normal(size=(word_count, dimension))
    rotation = np.linalg.qr(rng.normal(size=(dimension, dimension)))[0]
    views = [latent_vectors + 1, (latent_vectors + noise * rng.normal(size=latent_vectors.shape)) @ rotation - 1]
    alphabets = [str.maketrans("0123456789", letters) for letters in ("abcdefghij", "klmnopqrst")]
    return [
        Vectors([f"{row:03}".translate(alphabet) for row in range(word_count)], view.astype(np.float32))
        for view, alphabet in zip(views, alphabets, strict=True)
    ]


@dataclass
class SyntheticData:
    source: Vectors
    target: Vectors
    directory: Path

    @property
    def pairs(self):
        return list(zip(self.source.words, self.target.words, strict=True))

    @property
    def files(self):
        return self.directory / "xx.vec", self.directory / "yy.vec"


@pytest.fixture(scope="session")
def make_languages():
    return generate_languages


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """Synthetic vectors in `xx.vec` and `yy.vec`, with the dictionaries `train.txt` and `test.txt`."""
    synthetic = SyntheticData(*generate_languages(), tmp_path_factory.mktemp("synthetic"))
    write_vectors(synthetic.source, synthetic.files[0])
    write_vectors(synthetic.target, synthetic.files[1])
    for name, pairs in (("train", synthetic.pairs[:100]), ("test", synthetic.pairs[100:])):
        (synthetic.directory / f"{name}.txt").write_text(
            "".join(f"{word} {translation}\n" for word, translation in pairs)
        )
    return synthetic


@pytest.fixture(scope="session")
def aligned_directory(synthetic, tmp_path_factory):
    directory = tmp_path_factory.mktemp("aligned")
    xlembed.align(*synthetic.files, dictionary=synthetic.directory / "train.txt").save(directory)
    return directory


@pytest.fixture
def run_command():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
