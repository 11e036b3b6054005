import subprocess
import sys

import pytest

from coref import Resolver, UserError
from coref.resolver import DEFAULT_MODEL

spacy = pytest.importorskip("spacy")

TEXT = "Vi a Maria. Ela saiu com o pai dela."


@pytest.fixture
def load_calls(resolver, monkeypatch):
    calls = []
    monkeypatch.setattr(Resolver, "load", lambda model, device: calls.append((model, device)) or resolver)
    return calls


def build_pipeline(lang="pt", /, **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("xlcoref", config=config)
    return nlp


def test_the_component_sets_spans_and_the_resolved_text(load_calls, resolver):
    nlp = build_pipeline()
    doc = nlp(TEXT)
    assert {key: [span.text for span in spans] for key, spans in doc.spans.items()} == {
        "coref_clusters_1": ["Maria", "Ela", "dela"]
    }
    assert TEXT != doc._.resolved == resolver(TEXT, "pt").resolved()
    assert len(spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes()).spans["coref_clusters_1"]) == 3
    assert load_calls == [(DEFAULT_MODEL, None)]


def test_the_config_sets_the_model_the_device_and_the_rewriting_options(load_calls, tmp_path):
    build_pipeline(model="fast", device="cuda:1", annotate=True, span_cluster_prefix="entity").to_disk(tmp_path)
    doc = spacy.load(tmp_path)("Vi a Maria. Ela saiu.")
    assert (doc._.resolved, list(doc.spans)) == ("Vi a Maria. Ela [Maria] saiu.", ["entity_1"])
    assert load_calls == [("fast", "cuda:1")] * 2
    assert build_pipeline(confidence=1)(TEXT)._.resolved == TEXT


@pytest.mark.parametrize(("config", "message"), [({"confidence": 70}, "70"), ({"lang": "fr"}, "pt, es")])
def test_an_invalid_config_is_refused_when_the_component_is_added(load_calls, config, message):
    with pytest.raises(UserError, match=message):
        build_pipeline(**config)


def test_the_language_is_checked_and_a_multilingual_pipeline_detects_it(load_calls):
    english = "The committee met on Tuesday, and it decided that the new bridge would not be built before the summer."
    with pytest.raises(UserError, match="English"):
        build_pipeline()(english)
    assert build_pipeline(check_language=False)(english)._.resolved == english
    assert build_pipeline("xx")(TEXT)._.resolved == build_pipeline()(TEXT)._.resolved


def test_a_language_with_no_rewriting_rules_gets_spans_and_no_resolved_text(load_calls, resolver):
    resolver.predictor.languages = ("qaa",)
    doc = build_pipeline(lang="qaa")("Maria viu ela.")
    assert (len(doc.spans["coref_clusters_1"]), doc._.resolved) == (2, None)


def test_a_user_module_named_coref_does_not_break_spacy(tmp_path):
    (tmp_path / "coref.py").write_text("import spacy\nprint(spacy.blank('pt').has_factory('xlcoref'))\n")
    process = subprocess.run([sys.executable, "coref.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (0, "True\n"), process.stderr
