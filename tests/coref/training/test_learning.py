import json
import random
import shutil
from dataclasses import replace

import pytest

from coref import Resolver
from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.formats import write_corpus
from coref.corpus.plain import remove_coreference, strip_annotations
from coref.inference.predictor import Predictor
from xlembed.common.errors import UserError

ONE_EPOCH = {"phases": [{"epochs": 1, "learning_rate": 0.01}]}


def get_spans(document):
    return [[(mention.start, mention.end) for mention in entity.mentions] for entity in document.entities]


def test_finds_and_links_mentions_and_dropped_subjects_from_tokens(toy, trained):
    assert toy.compute_conll(trained, strip_annotations) > 90
    predicted = Predictor.load(trained)(strip_annotations(toy.test[0]), "pt")
    assert [word.deps for word in predicted.words if word.empty] == ["1:nsubj", "1:nsubj"]


def test_the_same_model_uses_given_empty_nodes_and_gold_mentions(toy, trained):
    assert toy.compute_conll(trained) > 90
    assert toy.compute_conll(trained, mentions="gold") > 90
    assert len(Predictor.load(trained)(toy.test[0], "pt").words) == len(toy.test[0].words)


@pytest.mark.parametrize(
    "network",
    [
        {"head_prediction": "position", "singletons": "mention"},
        {"head_prediction": "words"},
        {"head_prediction": "words-or-all"},
    ],
)
def test_the_papers_span_model_learns_with_each_of_its_variants(toy, tmp_path, network):
    toy.train(tmp_path / "model", {"network": network}, preset="prazak-konopik")
    assert toy.compute_conll(tmp_path / "model", strip_annotations) > 85
    heads = Predictor.load(tmp_path / "model")(toy.test[0], "pt", heads_only=True)
    assert {end - start for entity in get_spans(heads) for start, end in entity} == {1}


@pytest.mark.parametrize("loss", ["all-pairs", "top-pairs", "ranking"])
def test_the_ranker_learns_with_each_loss(toy, tmp_path, loss):
    toy.train(tmp_path / "model", {"phases": [{"epochs": 5, "learning_rate": 0.01, "losses": [loss]}]}, model="ranker")
    assert toy.compute_conll(tmp_path / "model") > 85
    with pytest.raises(UserError, match="not trained to find mentions"):
        toy.compute_conll(tmp_path / "model", mentions="predicted")


def test_gold_labels_never_reach_a_prediction(toy, trained):
    predictor, document = Predictor.load(trained), toy.test[0]
    assert predictor(document, "pt") == predictor(remove_coreference(document), "pt")
    mentions = [replace(mention, head=mention.start) for _, mention in document.iter_mentions()]
    scrambled = replace(document, entities=[Entity("all", mentions[::-1])])
    assert predictor(scrambled, "pt", "gold") == predictor(document, "pt", "gold")


def test_a_long_document_is_read_to_its_end_and_a_description_is_linked_across_thousands_of_words(toy, trained):
    document = toy.make_story("long", random.Random(1), filler_count=2000)
    predicted = Predictor.load(trained)(document, "pt")
    assert get_spans(document)[-1] in get_spans(predicted)


def test_documents_with_one_word_train_and_predict(toy, tmp_path):
    word = Document("word", [Word("Ana")], [Sentence(0, 1)], style="conllu")
    mention = replace(word, id="mention", entities=[Entity("e", [Mention(0, 1)])])
    write_corpus([word, mention, toy.test[0]], tmp_path / "few.conllu")
    few = [("pt", tmp_path / "few.conllu")]
    for model in ("ranker", "end-to-end"):
        toy.train(tmp_path / model, ONE_EPOCH, train=few, dev=few, model=model)
        predictor = Predictor.load(tmp_path / model)
        assert get_spans(predictor(mention, "pt", "gold")) == [[(0, 1)]]
        assert get_spans(predictor(word, "pt", "gold")) == []
        assert predictor(Document("empty"), "pt").entities == []


def test_a_model_works_after_being_moved_and_refuses_what_it_does_not_know(toy, trained, tmp_path):
    moved = shutil.copytree(trained, tmp_path / "moved")
    predictor = Predictor.load(moved)
    assert predictor(toy.test[0], "pt") == Predictor.load(trained)(toy.test[0], "pt")
    with pytest.raises(UserError, match="does not know the language ca; it knows pt, es"):
        predictor(toy.test[0], "ca")
    with pytest.raises(UserError, match="does not know the style other; it knows conllu"):
        predictor(toy.test[0], "pt", style="other")


def test_the_language_of_the_training_corpus_need_not_be_named(trained):
    resolver = Resolver.load(trained)
    assert (resolver.languages, resolver.predictor.default_language) == (("pt", "es"), "pt")


def test_a_model_that_is_truncated_or_newer_is_refused(trained, tmp_path):
    directory = shutil.copytree(trained, tmp_path / "model")
    (directory / "weights.safetensors").write_bytes(b"\0" * 100)
    with pytest.raises(UserError, match="missing or truncated"):
        Predictor.load(directory)
    manifest = json.loads((directory / "manifest.json").read_bytes())
    (directory / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(UserError, match="upgrade xlcoref"):
        Predictor.load(directory)


def test_the_tagger_learns_from_the_training_corpus_and_ignores_the_inputs_tags(toy, trained):
    gold, predictor = toy.test[0], Predictor.load(trained)
    untagged = strip_annotations(gold)
    for document in (predictor(untagged, "pt"), predictor.tag(untagged, predictor.get_language("pt"))):
        tags = [word.tags for word in document.words if not word.empty]
        assert [tag.upos for tag in tags] == [word.upos for word in gold.words if not word.empty]
        genders = [tag.gender for tag in tags if tag.upos == "PRON"]
        assert genders == [{"Ela": "Fem", "Ele": "Masc"}[word.form] for word in gold.words if word.upos == "PRON"]
    assert all(word.tags is None for word in untagged.words)


def test_a_treebank_trains_the_tagger_and_gives_no_coreference_loss(toy, tmp_path):
    documents = toy.read_split("train")
    untagged = [replace(item, words=[replace(word, upos="_") for word in item.words]) for item in documents]
    write_corpus(untagged, tmp_path / "untagged.conllu")
    write_corpus(map(remove_coreference, documents), tmp_path / "treebank.conllu")
    corpora = {"train": [("pt", tmp_path / "untagged.conllu")], "treebank": [("pt", tmp_path / "treebank.conllu")]}
    toy.train(tmp_path / "model", {"network": {"tagger": True}}, **corpora)
    assert toy.compute_conll(tmp_path / "model", strip_annotations) > 90
    words = Predictor.load(tmp_path / "model")(strip_annotations(toy.test[0]), "pt").words
    assert [word.tags.upos for word in words[:5]] == ["PROPN", "VERB", "DET", "NOUN", "PUNCT"]


def test_custom_language_rules_are_stored_in_the_model(toy, tiny_encoder, tmp_path):
    rules = tmp_path / "oc.toml"
    rules.write_text('[contractions]\ndel = "de lo"\n')
    corpora = {role: [(str(rules), toy.directory / f"{role}.conllu")] for role in ("train", "dev")}
    toy.train(tmp_path / "model", ONE_EPOCH, vectors=None, encoder=tiny_encoder, **corpora)
    resolver = Resolver.load(tmp_path / "model")
    assert [word.form for word in resolver("del carro", str(rules)).document.words] == ["de", "lo", "carro"]
    rules.unlink()
    assert [word.form for word in resolver("del carro", "oc").document.words] == ["de", "lo", "carro"]
    assert [word.form for word in resolver("del carro").document.words] == ["de", "lo", "carro"]
