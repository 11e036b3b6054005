import json
import pickle
import subprocess
import sys
import unicodedata

import pytest

from coref.text.language import (
    WORD_CLASSES,
    Language,
    get_language_name,
    list_shipped_languages,
    load_language,
    load_version_1_language,
    parse_language_code,
)
from coref.text.tokenizer import tokenize
from xlembed.common.errors import UserError


@pytest.mark.parametrize("name", ["pt", "PT", "pt-BR", "pt_PT", "por", "Portuguese"])
def test_tags_and_names_parse_to_the_two_letter_code(name):
    assert parse_language_code(name) == "pt"


def test_invalid_code_is_rejected():
    with pytest.raises(UserError, match="not a language code"):
        load_language("../pt")


def test_custom_file_is_loaded_and_validated(tmp_path):
    (tmp_path / "it.toml").write_text('[contractions]\nnel = "in il"\n')
    language = pickle.loads(pickle.dumps(load_language(tmp_path / "it.toml")))
    assert (language.code, tokenize("Nel", language)[0].words) == ("it", ("In", "il"))
    (tmp_path / "xx.toml").write_text("[contraction]\n")
    with pytest.raises(UserError, match="did you mean 'contractions'"):
        load_language(tmp_path / "xx.toml")


@pytest.mark.parametrize(("name", "form"), [("gl.toml", "NFD"), ("gl.TOML", "NFC")])
def test_bom_crlf_and_nfd_do_not_change_the_rules(tmp_path, name, form):
    text = '\ufefftitles = "páx"\r\n[contractions]\r\n"á" = "a a"'
    (tmp_path / name).write_bytes(unicodedata.normalize(form, text).encode())
    tokens = tokenize("á páx. 3", load_language(tmp_path / name))
    assert [token.words for token in tokens] == [("a", "a"), ("páx.",), ("3",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[agreement]\nplural_ending = '[s'", "plural_ending must be a regular expression"),
        (b"[agreement]\nplural_ending = '(?i)s'", "plural_ending must be a regular expression"),
        (b"[[ambiguous]]\nword = 'nos'\nwhole_after = '*'", "whole_after must be a regular expression"),
        (b"[contractions]\nnel = ['in', 'il']", "contractions.nel must be a string"),
        (b"\ntitles = 'p\xe1x'", ":2: .*save it as UTF-8, as TOML requires"),
        (b"titles = " + b"[" * 5000, "too deep"),
    ],
    ids=range(6),
)
def test_invalid_language_file_fails_on_load(tmp_path, content, message):
    (tmp_path / "xx.toml").write_bytes(content)
    with pytest.raises(UserError, match=f"xx.toml.*{message}"):
        load_language(tmp_path / "xx.toml")


def test_word_classes():
    words = ["O", "um", "esta", "sua", "-lhe", "se", "que", "da", "mas", "foi", "não", "3,5", "«", "Rui", "casa"]
    classes = [load_language("pt").get_word_class(word) for word in words]
    assert classes[:8] == [*WORD_CLASSES[4:12]]
    assert classes[8:] == ["conjunction", "auxiliary", "adverb", "number", "punctuation", "name", "word"]


@pytest.mark.parametrize(
    ("lang", "mention", "head", "mention_type", "agreement"),
    [
        ("pt", "o novo presidente de a Câmara", "presidente", "nominal", ("m", "s", 3)),
        ("pt", "as duas decisões", "decisões", "nominal", ("f", "p", 3)),
        ("pt", "Helena Duarte", "Helena", "proper", ("f", "s", 3)),
        ("pt", "Ana e Rui", "Ana", "list", (None, "p", 3)),
        ("pt", "-los", "-los", "pronoun", ("m", "p", 3)),
        ("pt", "suas", "suas", "pronoun", (None, None, 3)),
        ("pt", "nosso", "nosso", "pronoun", (None, "p", 1)),
        ("es", "uno de los jueces", "uno", "nominal", ("m", "s", 3)),
        ("es", "usted", "usted", "pronoun", (None, "s", 2)),
    ],
)
def test_mention_head_type_and_agreement(lang, mention, head, mention_type, agreement):
    language, words = load_language(lang), mention.split()
    assert (words[language.find_head_index(words)], language.get_mention_type(words)) == (head, mention_type)
    assert language.get_agreement(words) == agreement


@pytest.mark.parametrize(
    ("name", "code"),
    [("nld", "nl"), ("ger", "de"), ("oci-FR", "oc"), ("ast", "ast"), ("qaa", "qaa"), ("scottish gaelic", "gd")],
)
def test_any_iso_639_code_or_name_is_parsed(name, code):
    assert parse_language_code(name) == code


def test_language_names():
    assert [*map(get_language_name, ["gl", "oc", "qaa"])] == ["Galician", "Occitan", "qaa"]


def test_two_letter_code_does_not_import_the_code_tables():
    script = "import sys, coref.text.language as m; m.load_language('pt-BR'); sys.exit('iso639' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("code", [*list_shipped_languages(), "nl"])
def test_table_round_trips_through_json(code):
    language = load_language(code)
    table = json.loads(json.dumps(language.to_table()))
    rebuilt = Language.from_table(table)
    assert table == language.to_table()
    assert (rebuilt.code, rebuilt.rules, rebuilt.is_custom) == (code, language.rules, False)


def test_custom_rules_outlive_their_file(tmp_path):
    path = tmp_path / "oc.toml"
    path.write_text('[contractions]\ndel = "de lo"\n')
    table = load_language(path).to_table()
    path.unlink()
    language = pickle.loads(pickle.dumps(Language.from_table(table)))
    assert (language.code, language.is_custom, tokenize("del", language)[0].words) == ("oc", True, ("de", "lo"))


def test_invalid_table_names_its_file():
    with pytest.raises(UserError, match=r"manifest\.json.*titles must be a string"):
        Language.from_table({"code": "oc", "is_custom": True, "rules": {"titles": 1}}, "manifest.json")


@pytest.mark.parametrize(
    ("code", "word", "old_class", "new_class"),
    [("ca", "havia", "word", "auxiliary"), ("gl", "non", "word", "adverb"), ("it", "il", "word", "determiner")],
)
def test_version_1_languages_keep_their_word_classes(code, word, old_class, new_class):
    assert load_version_1_language(code).get_word_class(word) == old_class
    assert load_language(code).get_word_class(word) == new_class
