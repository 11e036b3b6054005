from dataclasses import replace

import pytest

from coref.corpus.editing import remove_empty_nodes
from coref.corpus.formats import write_corpus
from coref.corpus.plain import strip_annotations
from coref.inference.predictor import Predictor
from xlembed.common.errors import UserError


@pytest.fixture
def adapt(toy, trained, tmp_path):
    def run(documents, config=()):
        write_corpus(documents, tmp_path / "corpus.conllu")
        options = {"train": [("pt", tmp_path / "corpus.conllu")], "dev": (), "vectors": None, "init": trained}
        return toy.train(tmp_path / "adapted", config, **options), tmp_path / "adapted"

    return run


def count_zeros(toy, model):
    predictor = Predictor.load(model)
    return sum(word.empty for document in toy.test for word in predictor(strip_annotations(document), "pt").words)


def test_a_new_style_is_learnt_and_the_earlier_one_is_kept(toy, trained, adapt, caplog):
    people = [replace(item, style="people", entities=item.entities[::2]) for item in toy.read_split("train")[:20]]
    with caplog.at_level("INFO", "coref"):
        result, model = adapt(people, {"phases": [{"epochs": 8, "learning_rate": 0.01}]})
    assert "before training: dev CoNLL F1" in caplog.text
    assert result.dev_conll > 90
    predictor = Predictor.load(model)
    assert predictor.styles == ("conllu", "people")
    assert len(predictor(toy.test[0], "pt").entities) == 2
    expected = toy.compute_conll(trained, strip_annotations)
    assert toy.compute_conll(model, strip_annotations, style="conllu") > expected - 1


@pytest.mark.parametrize(("unlabelled_kinds", "expected_count"), [("ignored", 12), ("negative", 0)])
def test_dropped_subjects_survive_a_corpus_that_never_labels_them(toy, adapt, unlabelled_kinds, expected_count):
    documents = [replace(item, entities=item.entities[::2]) for item in toy.read_split("train")[:20]]
    _, model = adapt(map(remove_empty_nodes, documents), {"unlabelled_kinds": unlabelled_kinds})
    assert count_zeros(toy, model) == expected_count


def test_a_setting_that_conflicts_with_the_initial_model_is_named(toy, adapt):
    with pytest.raises(UserError, match=r"network.width=64 conflicts with the --init model \(32\)"):
        adapt(toy.test, {"network": {"width": 64}})
