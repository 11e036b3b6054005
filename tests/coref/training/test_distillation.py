import json
import random
from dataclasses import replace

import pytest
from click.testing import CliRunner
from xlcoref.coref import main

from coref.corpus.formats import write_corpus
from coref.corpus.plain import strip_annotations
from coref.corpus.raw_text import read_raw
from coref.inference.predictor import Predictor
from coref.text.language import load_language
from coref.training.data import Corpus
from coref.training.run import distill
from coref.training.teacher import Teacher, select_passages
from xlembed.common.errors import UserError

SPANISH = (
    "El presidente del Gobierno dijo ayer que no hay ninguna razón para adelantar las elecciones, y añadió que los "
    "presupuestos se aprobarán antes de que termine el año. Sus socios, sin embargo, le pidieron más tiempo."
)


@pytest.fixture(scope="module")
def text(toy):
    stories = (toy.make_story("raw", random.Random(seed)) for seed in range(40))
    texts = (" ".join(word.form for word in story.words if not word.empty).replace(" .", ".") for story in stories)
    path = toy.directory / "raw.jsonl"
    path.write_text("".join(json.dumps({"id": str(index), "text": text}) + "\n" for index, text in enumerate(texts)))
    return path


@pytest.fixture
def run_distill(toy, trained, text, tmp_path, monkeypatch):
    monkeypatch.setenv("XLCOREF_CACHE", str(tmp_path / "cache"))

    def run(config=(), **options):
        arguments = toy.build_arguments(config, **{"train": (), "dev": (), "text": [("pt", text)]} | options)
        return distill(trained, output=tmp_path / "student", **arguments)

    return run


def test_a_student_learns_coreference_and_tags_from_raw_text_alone(toy, run_distill, tmp_path):
    result = run_distill({"network": {"width": 24, "tagger": True}})  # another width, so it inherits no weight
    assert result.dev_conll > 90
    assert toy.compute_conll(tmp_path / "student", strip_annotations) > 90
    words = Predictor.load(tmp_path / "student")(strip_annotations(toy.test[0]), "pt").words
    assert [word.tags.upos for word in words[:4]] == ["PROPN", "VERB", "DET", "NOUN"]


def test_a_training_corpus_that_is_also_a_text_keeps_its_gold_labels(toy, run_distill, tmp_path):
    people = [replace(document, entities=document.entities[::2]) for document in toy.read_split("train")]
    write_corpus(people, tmp_path / "people.conllu")
    corpus = [("pt", tmp_path / "people.conllu")]
    run_distill(train=corpus, text=corpus, dev=corpus)
    assert len(list(tmp_path.glob("cache/teacher-1/*/*"))) == len({tuple(map(repr, item.words)) for item in people})
    assert len(Predictor.load(tmp_path / "student")(toy.test[0], "pt").entities) == 2


def test_interrupted_labelling_resumes_and_a_corrupt_cache_file_is_rebuilt(run_distill, tmp_path, monkeypatch):
    label_pack, labelled = Teacher._label_pack, []

    def label_until_interrupted(self, jobs, style):
        labelled.extend(path for _, path in jobs)
        if len(labelled) == 6:
            raise KeyboardInterrupt
        label_pack(self, jobs, style)

    monkeypatch.setattr(Teacher, "_label_pack", label_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_distill()
    labelled[0].write_bytes(labelled[0].read_bytes()[:50])
    assert run_distill({"phases": [{"epochs": 2}]}).dev_conll > 90
    assert [labelled.count(path) for path in labelled[:6]] == [2, 1, 1, 1, 1, 2]


def test_the_passages_densest_in_pronouns_are_selected_and_a_small_text_leaves_its_budget_to_others():
    language = load_language("pt")

    def make_text(*passages):
        return Corpus(language, "", "text", [read_raw(passage, language) for passage in passages])

    texts = [
        make_text("Choveu muito ontem.", "Ela viu seu cão.", "Ele viu um cão azul.", "Eu vi um cão."),
        make_text("Sim."),
    ]
    selected = [[passage.view.words[0] for passage in passages] for passages in select_passages(texts, 13)]
    assert selected == [["Ela", "Ele"], ["Sim"]]


@pytest.mark.parametrize(
    ("lang", "content", "message"),
    [("pt", " \n", "no words"), ("pt", SPANISH, "Spanish"), ("fr", "Il pleut.", "the teacher knows pt, es, not fr")],
)
def test_unusable_text_is_refused_before_labelling(run_distill, tmp_path, lang, content, message):
    (tmp_path / "text.txt").write_text(content)
    with pytest.raises(UserError, match=message):
        run_distill(text=[(lang, tmp_path / "text.txt")])
    assert not list(tmp_path.rglob("*.safetensors"))


def test_the_command_continues_from_the_teacher_with_gold_corpora(toy, trained, text, tmp_path):
    (tmp_path / "config.toml").write_text("phases = [{ epochs = 1, learning_rate = 1e-4 }]")
    arguments = ["distill", "--teacher", trained, "--init", trained, "--text", "pt", text, "--max-words", 200]
    arguments += ["--train", "pt", toy.directory / "train.conllu", "--config", tmp_path / "config.toml"]
    result = CliRunner().invoke(main, list(map(str, [*arguments, "--json", "-o", tmp_path / "student"])))
    assert json.loads(result.stdout)["dev_conll"] > 90
    inputs = json.loads((tmp_path / "student/manifest.json").read_bytes())["inputs"]
    assert (inputs["teacher"], inputs["max_words"]) == (inputs["init"], 200)
