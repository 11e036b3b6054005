import json

import numpy as np
import pytest

import xlembed
from xlembed.preprocessing import apply_all_but_the_top
from xlembed.vector_export import write_vectors
from xlembed.vectors import Vectors, read_vectors


def test_align_and_evaluate_print_the_same_scores(run_command, synthetic, tmp_path):
    test_path = synthetic.directory / "test.txt"
    options = (
        "--dictionary",
        synthetic.directory / "train.txt",
        "--from",
        "es-MX",
        "--to",
        "por",
        "--eval",
        test_path,
        "--json",
    )
    printed = json.loads(run_command("align", *synthetic.files, "-o", tmp_path / "out", *options).stdout)
    assert printed.pop("vocabulary") == {"es": 400, "pt": 400}
    assert printed == json.loads(run_command("evaluate", tmp_path / "out", test_path, "--json").stdout)
    assert printed["p_at_1"] > 98
    assert "coverage (300 words)" in run_command("evaluate", tmp_path / "out", test_path).stdout


def test_align_keeps_corpus_words(run_command, synthetic, tmp_path):
    (tmp_path / "corpus.txt").write_text("Dij aab.")
    options = (
        "--dictionary",
        synthetic.directory / "train.txt",
        "--max-words",
        200,
        "--corpus",
        "xx",
        tmp_path / "corpus.txt",
    )
    run_command("align", *synthetic.files, "-o", tmp_path / "out", *options)
    assert xlembed.load(tmp_path / "out").vectors("xx").words[200:] == ["dij"]


def test_failed_align_prints_one_line_and_writes_nothing(run_command, synthetic, tmp_path):
    (tmp_path / "yy.vec").write_text(synthetic.files[1].read_text()[:-40])
    result = run_command("align", synthetic.files[0], tmp_path / "yy.vec", "-o", tmp_path / "out")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "yy.vec:401: the row has" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["yy.vec"]


def test_no_output_replaces_an_input(run_command, synthetic, aligned_directory):
    for arguments in (
        ("align", *synthetic.files, "-o", synthetic.directory),
        ("abtt", synthetic.files[0], "-o", synthetic.files[0]),
        ("dictionary", aligned_directory, "-o", aligned_directory / "manifest.json"),
    ):
        assert "would replace the input" in run_command(*arguments).stderr


def test_translate_prints_known_words_and_reports_unknown_ones(run_command, aligned_directory):
    result = run_command("translate", aligned_directory, "lmn", "zzz", "--from", "yy", "-k", 2)
    assert result.stdout.split()[:2] == ["lmn", "bcd"]
    assert len(result.stdout.splitlines()) == 2
    assert result.exit_code == 1
    assert "no yy vector for 'zzz'" in result.stderr


def test_export_writes_the_aligned_vectors(run_command, aligned_directory, tmp_path):
    run_command("export", aligned_directory, "-o", tmp_path)
    for side in xlembed.load(aligned_directory).get_sides():
        exported = read_vectors(tmp_path / f"{side.language}.aligned.vec")
        assert exported.words == side.vectors.words
        assert np.allclose(exported.matrix, side.vectors.matrix, atol=1e-5)


def test_exported_words_contain_no_ascii_space(tmp_path):
    write_vectors(Vectors(["New York"], np.float32([[1, 0.5]])), tmp_path / "en.vec")
    assert (tmp_path / "en.vec").read_text() == "1 2\nNew\xa0York 1 0.5\n"


def test_abtt_defaults_to_one_component_per_hundred_dimensions(run_command, tmp_path):
    vectors = Vectors(list(map(str, range(250))), np.random.default_rng(0).random((250, 200), dtype=np.float32))
    write_vectors(vectors, tmp_path / "in.vec")
    run_command("abtt", tmp_path / "in.vec", "-o", tmp_path / "out.vec.gz")
    assert np.allclose(
        read_vectors(tmp_path / "out.vec.gz").matrix, apply_all_but_the_top(vectors.matrix, 2), atol=1e-3
    )


def test_induced_dictionary_is_correct_and_readable(run_command, synthetic, aligned_directory, tmp_path):
    run_command(
        "dictionary",
        aligned_directory,
        "--exclude",
        synthetic.directory / "train.txt",
        "--size",
        50,
        "-o",
        tmp_path / "words.txt",
    )
    rows = [line.split("\t") for line in (tmp_path / "words.txt").read_text().splitlines()]
    assert len(rows) == 50
    assert {(word, translation) for word, translation, _ in rows} <= set(synthetic.pairs[100:])
    assert xlembed.evaluate(xlembed.load(aligned_directory), tmp_path / "words.txt").words == 50


def test_plot_shows_the_requested_words_and_their_translations(run_command, aligned_directory, tmp_path):
    pytest.importorskip("matplotlib")
    run_command("plot", aligned_directory, "bcd", "abc", "-o", tmp_path / "pairs.svg")
    svg = (tmp_path / "pairs.svg").read_text()
    assert all(text in svg for text in ("bcd", "lmn", "Before alignment", "After alignment", "% removed"))
    assert (
        "not in the xx vocabulary" in run_command("plot", aligned_directory, "zzz", "-o", tmp_path / "pairs.png").stderr
    )


def test_dash_output_is_stdout(run_command, synthetic, aligned_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in (("abtt", synthetic.files[0]), ("dictionary", aligned_directory)):
        run_command(*arguments, "-o", "out")
        assert run_command(*arguments, "-o", "-").stdout == (tmp_path / "out").read_text()
    for arguments in (("align", *synthetic.files), ("export", aligned_directory)):
        assert "standard output (-); name a directory" in run_command(*arguments, "-o", "-").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_language_file_names_the_language(run_command, synthetic, tmp_path):
    (tmp_path / "oc.toml").touch()
    options = "--dictionary", synthetic.directory / "train.txt", "--to", tmp_path / "oc.toml", "--from", "Catalan"
    run_command("align", *synthetic.files, "-o", tmp_path / "out", *options)
    assert xlembed.load(tmp_path / "out").languages == ("ca", "oc")
