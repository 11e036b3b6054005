import subprocess
import sys

import pytest

import coref
from coref.inference.terminal import render_brackets
from xlembed.common.errors import UserError

TEXT = "😀 Vi a Maria.\r\n\r\nEla saiu."


def test_offsets_index_the_text_as_given(resolver):
    result = resolver(TEXT, lang="pt-BR")
    [entity] = result.entities
    assert [(mention.start, mention.end, mention.text) for mention in entity.mentions] == [
        (7, 12, "Maria"),
        (17, 20, "Ela"),
    ]
    assert (result.text, entity.name, result.resolved()) == (TEXT, "Maria", TEXT.replace("Ela", "Maria"))


@pytest.mark.parametrize("text", ["", " \n", "Olá", "choveu muito."])
def test_a_text_without_entities_gives_a_valid_result(resolver, text):
    result = resolver(text, "pt")
    assert (result.entities, result.resolved(), result.resolved(0, 99), render_brackets(result)) == (
        [],
        text,
        text,
        text,
    )


@pytest.mark.parametrize("lang", ["fr", "klingon", "?", "fr.toml"])
def test_an_unsupported_language_lists_the_supported_ones(resolver, lang):
    with pytest.raises(UserError, match="supports pt, es"):
        resolver("Olá", lang)


def test_pipe_keeps_the_order_and_consumes_an_iterator_lazily(resolver):
    texts = iter([TEXT, "b", "c"])
    assert next(resolver.pipe(texts, "pt")).text == TEXT
    assert next(texts) == "b"


def test_a_chat_links_i_and_you_to_its_speakers(resolver):
    turns = [("Rui", "Eu vi a Maria"), {"role": "Eva", "content": "Ela viu você? Eu tenho seu livro."}]
    result = resolver.chat(turns, "pt")
    assert result.resolved() == "Rui: Eu vi a Maria\nEva: Maria viu você? Eu tenho seu livro."
    assert {
        entity.name: [(mention.speaker, mention.text) for mention in entity.mentions] for entity in result.entities
    } == {
        "Rui": [("Rui", "Eu"), ("Eva", "você")],
        "Maria": [("Rui", "Maria"), ("Eva", "Ela"), ("Eva", "seu")],
        "Eva": [("Eva", "Eu")],
    }


def test_a_malformed_turn_is_reported_by_number(resolver):
    with pytest.raises(UserError, match="turn 2 is not"):
        resolver.chat([("Rui", "Oi"), "Oi"], "pt")


def test_importing_the_resolver_does_not_load_torch():
    code = "import sys; from coref import Resolver; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("texts", ["Ela saiu.", b"Ela saiu."])
def test_pipe_refuses_a_single_string(resolver, texts):
    with pytest.raises(TypeError, match="iterable of str"):
        resolver.pipe(texts, "pt")


def test_every_name_exported_from_the_root_resolves():
    assert [getattr(coref, name).__name__ for name in coref.__all__] == coref.__all__
