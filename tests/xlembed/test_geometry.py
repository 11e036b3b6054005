import numpy as np
import pytest

from xlembed.common.errors import UserError
from xlembed.csls import find_mutual_pairs, rank_translations, score_candidates
from xlembed.mapping import fit_whitened, solve_procrustes
from xlembed.preprocessing import apply_all_but_the_top, normalise_rows
from xlembed.presets import PRESETS, Settings
from xlembed.search.neighbours import Neighbours, NeighbourSearch
from xlembed.search.worker import WorkerProcess
from xlembed.string_similarity import compute_similarities, has_similar_spelling
from xlembed.vectors import Vectors


def sample_normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


@pytest.fixture(scope="module")
def worker():
    with WorkerProcess() as worker:
        yield worker


def test_procrustes_recovers_a_rotation():
    source, rotation = sample_normal(50, 8), np.linalg.qr(sample_normal(8, 8, seed=1))[0]
    assert solve_procrustes(source, source @ rotation) == pytest.approx(rotation, abs=1e-4)


def test_whitened_mapping_inverts_anisotropic_scaling():
    source = sample_normal(5000, 8)
    target = source @ np.diag(np.linspace(1, 6, 8, dtype=np.float32)) @ np.linalg.qr(sample_normal(8, 8, seed=1))[0]
    source_transform, target_transform = fit_whitened(source, target)
    assert (normalise_rows(source @ source_transform) * normalise_rows(target @ target_transform)).sum(
        axis=1
    ).min() > 0.999
    assert (normalise_rows(source @ solve_procrustes(source, target)) * normalise_rows(target)).sum(axis=1).min() < 0.9


def test_all_but_the_top_removes_only_the_mean_and_top_components():
    matrix = sample_normal(4000, 5) * np.float32([1, 30, 2, 20, 3]) + 7
    result = apply_all_but_the_top(matrix, 2)
    assert result.mean(axis=0) == pytest.approx(0, abs=1e-3)
    assert result.std(axis=0) == pytest.approx([1, 0, 2, 0, 3], abs=0.15)
    with pytest.raises(UserError, match="use 0 to 4"):
        apply_all_but_the_top(matrix, 5)


def test_ranking_equals_brute_force_csls(worker):
    source, target = (
        Vectors(["w"] * word_count, normalise_rows(sample_normal(word_count, 12, seed=word_count)))
        for word_count in (200, 230)
    )
    cosines = source.matrix @ target.matrix.T
    source_hubness, target_hubness = np.sort(cosines)[:, -10:].mean(1), np.sort(cosines.T)[:, -10:].mean(1)
    expected = 2 * cosines - source_hubness[:, None] - target_hubness
    forward, backward = rank_translations(source, target, NeighbourSearch(worker), PRESETS["muse"])
    assert forward.hubness == pytest.approx(source_hubness, abs=1e-5)
    assert forward.scores[:, 0] == pytest.approx(expected.max(axis=1), abs=1e-5)
    assert np.array_equal(forward.translations[:, 0], expected.argmax(axis=1))
    assert np.array_equal(backward.translations[:, 0], expected.argmax(axis=0))


@pytest.mark.parametrize(("word_count", "dimension"), [(3000, 50), (3000, 37), (50_000, 24)])
def test_approximate_search_finds_near_duplicates_with_exact_cosines(worker, word_count, dimension):
    base = normalise_rows(sample_normal(word_count, dimension))
    queries = normalise_rows(base[::10] + 0.03 * sample_normal(word_count // 10, dimension, seed=1))
    neighbours = NeighbourSearch(worker)(queries, base, 16)
    assert (neighbours.rows[:, 0] == np.arange(0, word_count, 10)).mean() > 0.99
    assert neighbours.cosines == pytest.approx(np.einsum("qd,qkd->qk", queries, base[neighbours.rows]), abs=1e-5)


def test_string_similarity_and_frequency_break_ties():
    target_words, hubness = ["noite", *["tarde"] * 999], (np.float32([0.4]), np.float32([[0.4] * 3]))
    neighbours = Neighbours(np.float32([[0.7] * 3]), np.array([[0, 1, 999]]))
    similar, frequent, rare = score_candidates(["noche"], target_words, neighbours, hubness, Settings())[0]
    assert similar == pytest.approx(1.4 - 0.5 * 0.8 + 0.2 * 0.6)
    assert similar - 0.05 > frequent > rare


def test_find_mutual_pairs_keeps_only_reciprocal_matches():
    assert find_mutual_pairs(np.array([1, 1, 0]), np.array([2, 0])).tolist() == [[0, 1], [2, 0]]


def test_string_similarity_ignores_case_and_accents():
    assert compute_similarities(["Bogotá"], ["bogota", "xyz", "bog"], np.array([[0, 1, 2]]))[0] == pytest.approx(
        [1, 0, 2 / 3]
    )
    assert has_similar_spelling("noche", "noite")
    assert not has_similar_spelling("perro", "cão")
