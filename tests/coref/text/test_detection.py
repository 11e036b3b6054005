import itertools
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from coref.text import detection
from coref.text.detection import check_corpus_language, check_language, detect_language, guess_language, is_detectable
from xlembed.common.errors import UserError

TEXTS = {
    "pt": "A diretora chegou cedo à escola. Ela abriu as janelas e chamou os alunos. Nenhum deles quis entrar na sala.",
    "es": "La directora llegó temprano. Ella abrió las ventanas y llamó a los alumnos. Nadie quiso entrar en el aula.",
    "ca": "La directora va arribar d'hora. Va obrir les finestres i va cridar els alumnes. Cap d'ells no volia entrar.",
    "gl": "A directora chegou cedo á escola. Ela abriu as xanelas e chamou polos alumnos. Ningún deles quixo entrar.",
    "en": "The teacher arrived early. She opened the windows and called the pupils. None of them wanted to come in.",
    "ru": "Учительница пришла рано. Она открыла окна и позвала учеников. Никто из них не хотел заходить в класс.",
}
CODE = "for row in table:\n    if the_row is not None and it_is_ready(row):\n        print('this is the row we want')\n"


@pytest.mark.parametrize("transform", [str, str.upper, lambda text: unicodedata.normalize("NFD", text)])
@pytest.mark.parametrize("code", TEXTS)
def test_text_passes_as_its_own_language(code, transform):
    text = transform(TEXTS[code])
    check_language(text, code)
    assert detect_language(text) == code


@pytest.mark.parametrize("transform", [str, str.upper])
@pytest.mark.parametrize(("code", "name"), [("es", "Spanish"), ("ca", "Catalan"), ("en", "English"), ("ru", "Russian")])
def test_mismatch_names_the_file_and_both_languages(code, name, transform):
    with pytest.raises(UserError, match=rf"^a\.txt: the text is in {name} \({code}\), not Portuguese \(pt\)[^\n]*$"):
        check_language(transform(TEXTS[code]), "pt", "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "She left early.",
        "123 456 !!! " * 50,
        f"{TEXTS['en']} {TEXTS['pt']}",
        f'Ela não disse mais nada: "{TEXTS["en"]}"',
        f"Veja:\n{CODE}",
        f"Veja:\n```\n{TEXTS['en']}\n```",
        "Pink Floyd, The Rolling Stones, The Who, Deep Purple, Black Sabbath, The Beach Boys, The White Stripes",
    ],
)
def test_short_mixed_or_non_prose_text_is_not_refused(text):
    check_language(text, "pt")
    assert detect_language(text, ("pt", "es")) is None


def test_language_unknown_to_the_classifier_is_not_refused():
    assert check_language(TEXTS["es"], "mwl") is None
    assert (is_detectable("mwl"), is_detectable("oc")) == (False, True)


def test_related_languages_are_not_refused_on_a_few_sentences():
    assert check_language(TEXTS["gl"], "pt") is check_language(TEXTS["pt"], "gl") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ela não saiu.", "pt"),
        ("Ella lo compró ayer.", "es"),
        ("Maria", None),
        ("She left early.", None),
        (TEXTS["en"], "en"),
        (f"{TEXTS['pt']} {TEXTS['es']}", None),
    ],
)
def test_candidates_decide_short_text(text, expected):
    assert detect_language(text, ("pt", "es")) == expected


@pytest.mark.parametrize(
    ("text", "candidates", "expected"),
    [("Juan compró pan", ("pt", "es"), "es"), ("123", ("es", "pt"), "es"), ("Ela saiu", ("mwl", "qaa"), "mwl")],
)
def test_guess_always_returns_a_candidate(text, candidates, expected):
    assert guess_language(text, candidates) == expected


def test_ordinary_text_in_the_expected_language_does_not_load_the_classifier(monkeypatch):
    monkeypatch.setattr(detection, "_get_classifier", lambda: pytest.fail("loaded the classifier"))
    check_language(TEXTS["pt"], "pt")
    assert detect_language(TEXTS["es"], ("pt", "es")) == "es"


def test_corpus_check_reads_a_bounded_sample():
    with pytest.raises(UserError, match=r"Portuguese.*not Spanish"):
        check_corpus_language(itertools.cycle(TEXTS["pt"].split(". ")), "es")


def test_concurrent_calls_agree_with_sequential_calls():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detect_language, [*TEXTS.values()] * 4)) == [*TEXTS] * 4
