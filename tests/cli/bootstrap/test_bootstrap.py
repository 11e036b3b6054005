import json
import re
import shutil
import subprocess
import sys
import time
import tomllib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
import tomli_w
from click.testing import CliRunner
from xlcoref import coref
from xlcoref.bootstrap.inputs import BootstrapOptions, CorpusSize
from xlcoref.bootstrap.recipe import load_recipes
from xlcoref.bootstrap.run import bootstrap
from xlcoref.bootstrap.template import generate_pipeline
from xlcoref.demo import DEMO_PIPELINE
from xlcoref.main import main

from coref.corpus.converting import convert, parse_part
from coref.corpus.formats import read_corpus
from xlembed.common.errors import UserError

SAMPLE = DEMO_PIPELINE.parent
CORPUS, TEXT = SAMPLE / "train.es.conllu", SAMPLE / "text.pt.txt"
VECTORS = SAMPLE / "es.vec.gz", SAMPLE / "pt.vec.gz"
ENCODER = Path(__file__).parents[2] / "coref" / "fixtures" / "encoder"
DEFAULT_OPTIONS = BootstrapOptions(CORPUS, "es", "pt", (), (), "apertium", None, None, None, None, "utf-8", None)
OFFLINE_OPTIONS = {"vectors": VECTORS, "translator": "lexicon"}
"""Needs neither Apertium nor a download."""
OFFLINE_ARGUMENTS = "--vectors", *VECTORS, "--translator", "lexicon"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_command(*arguments, corpus=CORPUS, target="pt"):
    return list(map(str, ["bootstrap", corpus, "--from", "es", "--to", target, "-o", "out", *arguments]))


def shrink_training(path, epochs):
    """Edit the pipeline file at `path` to train a small model for `epochs`, and to distill for one."""
    table = tomllib.loads(path.read_text())
    for step in table["train"].values():
        step["config"]["network"] |= {"width": 48, "subword_buckets": 256, "lstm_layers": 0}
        step["config"]["batch_words"] = 100
        step["config"]["phases"] = [step["config"]["phases"][0] | {"epochs": epochs}]
    for step in table.get("distill", {}).values():
        step["config"]["phases"][0]["epochs"] = 1
    path.write_text(tomli_w.dumps(table))


def test_killed_run_resumes_and_leaves_a_model_a_report_and_the_edited_pipeline():
    record = {"id": "<b>id</b>", "text": f"{TEXT.read_text()} Ele escreveu <script>alert(1)</script> ontem."}
    Path("text.jsonl").write_text(json.dumps(record))
    command = build_command(*OFFLINE_ARGUMENTS, "--text", "text.jsonl")
    assert CliRunner().invoke(main, [*command, "--dry-run"]).exit_code == 0
    assert {path.name for path in Path("out").iterdir()} == {"pipeline.toml", ".steps"}
    shrink_training(pipeline := Path("out/pipeline.toml"), epochs=4)
    edited = pipeline.read_text()

    program = [sys.executable, "-c", "from xlcoref.main import main; main()"]
    with subprocess.Popen([*program, *command], stderr=subprocess.PIPE, text=True) as process:
        while not Path("out/train-translated.conllu").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.kill()
        assert re.search(r"distill\.model +\d+ s\n.*Estimated time", process.stderr.read(), re.DOTALL)

    result = CliRunner().invoke(main, [*command, "--json"])
    assert result.exit_code == 0, result.stderr
    steps = json.loads(result.stdout)["steps"]
    assert (steps["align.aligned"]["status"], steps["distill.model"]["status"]) == ("up to date", "ran")
    assert (conll := steps["score.dev-score"]["result"]["conll"]) > 40
    assert pipeline.read_text() == edited
    dev_ids, *training_ids = (
        {document.id for document in read_corpus(f"out/{name}.conllu")} for name in ("dev", "train", "untranslated")
    )
    assert (len(dev_ids), len(dev_ids.union(*training_ids))) == (7, 34)
    assert dev_ids.isdisjoint(set().union(*training_ids))

    report = Path("out/report.html").read_text()
    assert f">{conll:.1f}<" in report and "(optimistic)" in report
    assert f">{steps['translate.train-translated']['result']['kept']}<" in report
    assert 'class="mention' in report and "Helena" in report
    assert "&lt;b&gt;id" in report and "&lt;script&gt;" in report and "<script>alert" not in report

    # The guide's commands for scoring against corrected predictions, with no corrections.
    Path("texts").mkdir()
    shutil.copy(TEXT, "texts")
    guide = (Path(__file__).parents[3] / "docs" / "new-language.md").read_text()
    for arguments in re.findall(r"^coref (.*to-correct.*)", guide, re.MULTILINE):
        result = CliRunner().invoke(coref.main, arguments.replace("to-correct", "corrected").replace(" it ", " pt "))
        assert result.exit_code == 0, result.output
    assert "CoNLL F1 100.00" in result.stdout


def test_encoder_language_file_and_vectors_seeded_from_word_links(needs_apertium):
    needs_apertium()
    Path("pt.toml").write_bytes((files("coref.text") / "languages" / "pt.toml").read_bytes())
    arguments = CORPUS, "es", "pt.toml", "out"
    options = {"vectors": VECTORS, "encoder": str(ENCODER), "device": "cpu"}
    shrink_training(bootstrap(*arguments, **options, dry_run=True).pipeline, epochs=1)
    result = bootstrap(*arguments, **options)
    assert "en\tem" in Path("out/dictionary.tsv").read_text().splitlines()
    steps = {step_result.step.id: step_result.step for step_result in result.steps}
    assert steps["align.aligned"].options["dictionary"] == Path("out/dictionary.tsv").resolve()
    assert (result.model / "manifest.json").exists()
    assert "Predictions on translated text" in result.report.read_text()
    assert {estimate.seconds for estimate in bootstrap(*arguments, **options, dry_run=True).estimates} == {0}


def test_other_arguments_regenerate_only_an_unedited_pipeline():
    def write_pipeline(**options):
        return bootstrap(CORPUS, "es", "pt", "out", dry_run=True, **OFFLINE_OPTIONS, **options).pipeline

    assert "[distill" not in write_pipeline().read_text()
    path = write_pipeline(text=[TEXT])
    assert "[distill.model]" in path.read_text()
    path.write_text(edited := path.read_text() + "# edited\n")
    assert write_pipeline(text=[TEXT], force=True).read_text() == edited
    with pytest.raises(UserError, match=r"pipeline\.toml: this file was edited"):
        write_pipeline()
    assert path.read_text() == edited
    assert "# edited" not in write_pipeline(force=True).read_text()


def test_estimate_follows_the_edited_pipeline():
    def estimate_training(epochs):
        shrink_training(pipeline, epochs)
        estimates = bootstrap(CORPUS, "es", "pt", "out", dry_run=True, **OFFLINE_OPTIONS).estimates
        return next(estimate.seconds for estimate in estimates if estimate.id == "train.model")

    pipeline = bootstrap(CORPUS, "es", "pt", "out", dry_run=True, **OFFLINE_OPTIONS).pipeline
    word_count = sum(len(document.words) for document in read_corpus(CORPUS))
    speed = load_recipes().vectors.words_per_second
    epoch_seconds = 2 * 0.8 * word_count / speed.train + 0.2 * word_count / speed.predict
    assert estimate_training(101) - estimate_training(1) == pytest.approx(100 * epoch_seconds)


@pytest.mark.parametrize(("document_count", "word_count"), [(2, 100), (34, 1500), (1000, 343_000), (90_000, 3 * 10**7)])
def test_parts_exclude_dev_and_respect_the_word_budgets(document_count, word_count):
    recipe = load_recipes().encoder
    recipe = replace(recipe, words=replace(recipe.words, dev=10_000, translated=200_000, source=50_000))
    size = CorpusSize(document_count, word_count, list(range(document_count)))
    steps = tomllib.loads(generate_pipeline(DEFAULT_OPTIONS, size, recipe, "aligner"))["convert"]
    assert parse_part(steps["dev"]["part"])[:2] == (1, 1)
    for name, budget in (("train", 200_000), ("untranslated", 50_000)):
        first, last, count = parse_part(steps[name]["part"])
        assert first > 1
        expected = min(budget, word_count * (count - 1) / count)
        assert word_count * (last - first + 1) / count == pytest.approx(expected, abs=11_000)


@pytest.mark.parametrize(("translator", "expected"), [("apertium", None), ("google", "aligner"), ("hf:m", "aligner")])
def test_translator_without_word_links_gets_an_encoder_to_align_words(translator, expected):
    options = replace(DEFAULT_OPTIONS, translator=translator)
    pipeline = generate_pipeline(options, CorpusSize(2, 100, [0, 1]), load_recipes().encoder, "aligner")
    assert {step.get("encoder") for step in tomllib.loads(pipeline)["translate"].values()} == {expected}


def test_text_in_another_encoding_is_decoded_by_a_step():
    Path("corpus.conllu").write_text(CORPUS.read_text(), encoding="cp1252")
    Path("text.txt").write_text(TEXT.read_text(), encoding="cp1252")
    options = OFFLINE_OPTIONS | {"text": "text.txt", "encoding": "cp1252", "dry_run": True}
    steps = {result.step.id: result.step for result in bootstrap("corpus.conllu", "es", "pt", "out", **options).steps}
    assert steps["convert.text-1"].options["encoding"] == steps["convert.dev"].options["encoding"] == "cp1252"
    assert steps["convert.text-1"] in steps["distill.model"].dependencies


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (build_command(*OFFLINE_ARGUMENTS, corpus="plain.conllu"), "plain.conllu: the corpus has no coreference"),
        (build_command(*OFFLINE_ARGUMENTS, corpus="one.conllu"), "one labelled document"),
        (build_command(*OFFLINE_ARGUMENTS, "--from", "fr"), "Spanish (es), not French (fr)"),
        (build_command(*OFFLINE_ARGUMENTS, "--text", TEXT, target="it"), "Portuguese (pt), not Italian (it)"),
        (build_command(*OFFLINE_ARGUMENTS, "--text", "empty.txt"), "empty.txt: --text has no words"),
        (build_command(*OFFLINE_ARGUMENTS, "--text", "."), "--output is inside the input"),
        (build_command(*OFFLINE_ARGUMENTS, "--device", "cuda:99"), "cuda:99"),
        (build_command(*OFFLINE_ARGUMENTS, target="es"), "both es"),
        (build_command(*OFFLINE_ARGUMENTS, target="absent.toml"), "absent.toml"),
        (build_command("--encoder", ENCODER, target="ja"), "pertium"),
        (build_command("--translator", "lexicon"), "add --vectors"),
        (build_command("--dictionary", TEXT), "add --vectors"),
    ],
)
def test_invalid_input_is_one_line_and_writes_nothing(command, message):
    convert(CORPUS, "plain.conllu", plain=True)
    convert(CORPUS, "one.conllu", part="1/99")
    Path("empty.txt").write_text("\n")
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["pipeline.toml", "report.html", "dev.conllu"])
def test_existing_file_in_the_output_directory_is_kept(name):
    Path("out").mkdir()
    Path("out", name).write_text("user data")
    with pytest.raises(UserError, match=f"{name}: .*--force"):
        bootstrap(CORPUS, "es", "pt", "out", **OFFLINE_OPTIONS)
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [(name, "user data")]
