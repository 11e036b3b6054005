import json
from pathlib import Path

import numpy as np
import pytest

import xlembed
from xlembed.alignment import AlignedLanguage, Alignment
from xlembed.common.errors import UserError
from xlembed.evaluation import Evaluation
from xlembed.vectors import Vectors

VERSION_1 = Path(__file__).parent / "fixtures" / "aligned-v1"


def build_side(language, words, translations):
    scores = np.tile(np.float32([0.5, 0.25]), (len(translations), 1))
    vectors = Vectors(words.split(), np.eye(len(translations), dtype=np.float32))
    return AlignedLanguage(language, vectors, scores[:, 0], np.array(translations), scores)


SMALL = Alignment(
    build_side("es", "perro calle Madrid noche", [[0, 1], [0, 1], [2, 3], [0, 1]]),
    build_side("pt", "cão rua Madri madri noite", [[0, 1], [1, 0], [2, 0], [2, 0], [3, 0]]),
    {},
)


def test_format_version_1_loads():
    alignment = xlembed.load(VERSION_1)
    assert alignment.languages == ("es", "pt")
    assert alignment.translate("perro")[0][0] == "cão"
    assert alignment.translate("Rua", source="pt")[0][0] == "calle"
    assert np.linalg.norm(alignment.vectors("pt").matrix, axis=1) == pytest.approx(np.ones(12), abs=1e-5)


def test_save_and_load_round_trip(tmp_path):
    SMALL.save(tmp_path / "aligned")
    loaded = xlembed.load(tmp_path / "aligned")
    assert loaded.translate("MADRID", k=5) == [("Madri", 0.5), ("madri", 0.25)]
    assert loaded.translate("gato") == []
    with pytest.raises(UserError, match="for es and pt, not fr"):
        loaded.vectors("fr")


def test_truncated_or_newer_directory_is_rejected(tmp_path):
    directory = VERSION_1.copy(tmp_path / "aligned")
    (directory / "target.vectors.npy").write_bytes(b"\x93NUMPY")
    with pytest.raises(UserError, match=r"expected .* bytes"):
        xlembed.load(directory)
    manifest = json.loads((directory / "manifest.json").read_text())
    (directory / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(UserError, match="upgrade"):
        xlembed.load(directory)


def test_scores_count_source_words_and_accept_any_gold_translation():
    pairs = [("perro", "cachorro"), ("perro", "cão"), ("calle", "rua"), ("noche", "noite"), ("gato", "gato")]
    third = pytest.approx(100 / 3)
    two_thirds = pytest.approx(200 / 3)
    assert xlembed.evaluate(SMALL, pairs) == Evaluation(third, two_thirds, two_thirds, 50, 75, 50, 3, 2)


def test_evaluation_is_case_sensitive_only_for_a_cased_dictionary():
    assert xlembed.evaluate(SMALL, [("madrid", "madri")]).p_at_1 == 100
    assert xlembed.evaluate(SMALL, [("madrid", "madri"), ("perro", "Cão")]).p_at_1 == 50


def test_induced_pairs_are_mutual_and_omit_excluded_words():
    assert xlembed.induce(SMALL) == [("perro", "cão", 0.5), ("Madrid", "Madri", 0.5)]
    assert xlembed.induce(SMALL, "pt", exclude=["PERRO"]) == [("Madri", "Madrid", 0.5)]
    assert xlembed.induce(SMALL, size=1) == [("perro", "cão", 0.5)]
    assert xlembed.induce(SMALL, min_score=0.6) == []


@pytest.mark.parametrize("name", ["source.words.json", "target.scores.npy"])
def test_corrupt_file_of_the_expected_size_is_rejected(tmp_path, name):
    path = VERSION_1.copy(tmp_path / "aligned") / name
    path.write_bytes(bytes(path.stat().st_size))
    with pytest.raises(UserError, match=r"aligned: the arrays .* corrupt"):
        xlembed.load(path.parent)


@pytest.mark.parametrize("missing_bytes", [1, 400])
def test_full_disk_leaves_no_truncated_array(tmp_path, missing_bytes):
    resource = pytest.importorskip("resource")
    small = build_side("es", " ".join(map(str, range(20))), [[0, 1]] * 20)
    alignment = Alignment(small, small, {})
    alignment.save(tmp_path / "complete")
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size_limit = (tmp_path / "complete" / "source.vectors.npy").stat().st_size - missing_bytes
    with pytest.raises(UserError, match="truncated: not enough disk space"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, original_limits[1]))
        try:
            alignment.save(tmp_path / "truncated")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert [path.name for path in tmp_path.iterdir()] == ["complete"]
