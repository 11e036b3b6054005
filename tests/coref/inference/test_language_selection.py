import json
from pathlib import Path

import pytest

from coref import UserError, read_corpus
from coref.batch import PredictionSummary, predict
from coref.corpus.formats import write_corpus
from coref.corpus.plain import strip_annotations
from coref.rewrite.edits import Options

PORTUGUESE = "A Maria não quis vender a casa do pai, porque ela ainda gosta muito de passar lá os fins de semana."
SPANISH = "Maria no quiso vender la casa del abuelo, porque todavía le gusta mucho pasar allí los fines de semana."
ENGLISH = "Maria did not want to sell her father's house, because she still likes to spend the weekends there."


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_records(*values):
    Path("in.jsonl").write_text("".join(json.dumps({"text": value}) + "\n" for value in values), encoding="utf-8")


def test_each_text_gets_its_detected_language(resolver):
    results = resolver.pipe([PORTUGUESE, SPANISH, "Ella no lo vio.", "Ela não o viu."])
    assert [result.language.code for result in results] == ["pt", "es", "es", "pt"]
    assert resolver.chat([("Ana", SPANISH)]).language.code == "es"


@pytest.mark.parametrize("lang", [None, "pt", "es"])
@pytest.mark.parametrize("text", ["", "ok", "Thank you!", f"{PORTUGUESE} {ENGLISH} {SPANISH}"])
def test_a_short_or_mixed_text_is_never_refused(resolver, text, lang):
    assert resolver(text, lang).language.code in ([lang] if lang else resolver.languages)


def test_an_undecided_text_gets_the_default_language_of_the_model(resolver):
    resolver.predictor.default_language = "es"
    assert [resolver(text).language.code for text in ("ok", PORTUGUESE)] == ["es", "pt"]


def test_a_default_language_that_the_classifier_lacks_is_never_replaced(resolver):
    resolver.predictor.languages, resolver.predictor.default_language = ("qaa", "pt"), "qaa"
    assert resolver(PORTUGUESE).language.code == "qaa"


@pytest.mark.parametrize(
    ("text", "lang", "message"),
    [(SPANISH, "pt", r"Spanish \(es\).*Portuguese \(pt\)"), (ENGLISH, None, r"English \(en\).*supports pt, es")],
)
def test_a_text_in_the_wrong_language_is_refused_unless_the_check_is_off(resolver, text, lang, message):
    with pytest.raises(UserError, match=message):
        resolver(text, lang)
    with pytest.raises(UserError, match=message):
        resolver.chat([("Ana", text)], lang)
    with pytest.raises(UserError, match=rf"^texts\[1\]: .*{message}"):
        resolver.pipe([PORTUGUESE, text], lang)
    assert resolver(text, lang, check_language=False).text == text


def test_each_record_is_tokenised_by_the_rules_of_its_language(resolver):
    write_records(PORTUGUESE, SPANISH, [["Ana", SPANISH]])
    predict(["in.jsonl"], "out.jsonl", model=resolver, text_field="text")
    tokens = [[token.form for token in document.sentences[0].tokens] for document in read_corpus("out.jsonl")]
    assert tokens == [["do"], ["del"], ["del"]]


@pytest.mark.parametrize("wrong_value", [SPANISH, [["Ana", SPANISH]]])
def test_a_wrong_language_record_stops_the_run_before_any_output_or_is_skipped(resolver, wrong_value, capsys, caplog):
    write_records(PORTUGUESE, wrong_value, PORTUGUESE)
    options = {"model": resolver, "lang": "pt", "text_field": "text"}
    with pytest.raises(UserError, match=r"^in.jsonl:2: the text is in Spanish"):
        predict(["in.jsonl"], **options)
    assert not capsys.readouterr().out
    assert predict(["in.jsonl"], on_error="skip", **options) == PredictionSummary(2, 1)
    assert caplog.messages[0].startswith("Skipped in.jsonl:2: the text is in Spanish")
    assert predict(["in.jsonl"], check_language=False, **options) == PredictionSummary(3)


def test_a_wrong_language_document_of_a_corpus_is_named_and_skipped_alone(resolver):
    write_records(SPANISH, PORTUGUESE)
    write_corpus(map(strip_annotations, read_corpus("in.jsonl", language="pt")), "in.conllu")
    with pytest.raises(UserError, match=r"^in.conllu: document 'in': the text is in Spanish"):
        predict(["in.conllu"], model=resolver, lang="pt")
    assert predict(["in.conllu"], model=resolver, lang="pt", on_error="skip") == PredictionSummary(1, 1)


def test_a_language_file_tokenises_the_text(resolver):
    resolver.predictor.languages = ("oc",)
    Path("oc.toml").write_text('[contractions]\ndel = "de lo"\n', encoding="utf-8")
    Path("a.txt").write_text("Ven del mercat.", encoding="utf-8")
    predict(["a.txt"], "out.conllu", model=resolver, lang="oc.toml")
    for document in (*read_corpus("out.conllu"), resolver("Ven del mercat.", Path("oc.toml")).document):
        assert [word.form for word in document.words] == ["Ven", "de", "lo", "mercat", "."]


def test_a_language_with_no_rewriting_rules_is_refused_before_any_prediction(resolver, capsys):
    resolver.predictor.languages = ("pt", "en")
    write_records(PORTUGUESE, ENGLISH)
    with pytest.raises(UserError, match=r"^the language en has no rewriting rules"):
        predict(["-"], model=resolver, lang="en", resolved=Options())
    with pytest.raises(UserError, match=r"^in.jsonl:2: the language en has no rewriting rules"):
        predict(["in.jsonl"], model=resolver, resolved=Options())
    assert not capsys.readouterr().out
    assert predict(["in.jsonl"], model=resolver, resolved=Options(), on_error="skip") == PredictionSummary(1, 1)
    assert predict(["in.jsonl"], model=resolver, resolved=Options(annotate=True)) == PredictionSummary(2)


def test_a_parser_requires_a_language(resolver):
    write_records(PORTUGUESE)
    with pytest.raises(UserError, match="pass --lang"):
        predict(["in.jsonl"], model=resolver, mentions="rules", parser="pt_core_news_md")
