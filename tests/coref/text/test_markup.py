import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref.corpus.formats import read_corpus, write_corpus
from coref.corpus.raw_text import read_raw
from coref.corpus.view import build_view
from coref.text.language import load_language
from coref.text.markup import find_protected_ranges, strip_markup
from coref.text.tokenizer import split_sentences, tokenize

PT = load_language("pt")
seeded = settings(derandomize=True, deadline=None)


def read_model_sentences(text):
    view = build_view(read_raw(text, PT), PT)
    groups = itertools.groupby(zip(view.sentence, view.words, strict=True), key=lambda pair: pair[0])
    return [" ".join(word for _, word in group) for _, group in groups]


@pytest.mark.parametrize(
    "name",
    [
        "**Kubernetes**",
        "_Kubernetes_",
        "***Kubernetes***",
        "~~Kubernetes~~",
        "`Kubernetes`",
        "[Kubernetes](https://example.com/a_(b))",
        '[**Kubernetes**](fotos/dela "ela")',
        "[Kubernetes][k8s]",
        "Kubernetes[^1]",
        '<a href="ela" title="a > b"><B>Kubernetes</B></a>',
        "<code>Kubernetes</code>",
        "Kubern&#101;tes<!-- ela -->",
    ],
)
def test_inline_markup_does_not_hide_a_name(name):
    assert read_model_sentences(f"O {name} é bom.") == ["O Kubernetes é bom ."]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff# um título #\no texto", ["um título", "o texto"]),
        ("um título\n===\no texto", ["um título", "o texto"]),
        ("veja:\n* um\n+ dois\n- [x] três", ["veja :", "um", "dois", "três"]),
        ("veja:\n1. um\n2. dois", ["veja :", "1 . um", "2 . dois"]),
        ("| a | b `x|y` |\n|---|:-:|\n| ela | ele |", ["a", "b x_y", "ela", "ele"]),
        ("a | b\n--|--\nela | ele", ["a", "b", "ela", "ele"]),
        ("disse\n> que ele\n> saiu", ["disse", "que ele saiu"]),
        ("antes\n```py\nela = 1\n\n```\ndepois", ["antes", "depois"]),
        ("antes\n```\nela = 1", ["antes"]),
        ("antes\n~~~\ndepois", ["antes", "depois"]),
        ("# Uso\n\nrode:\n\n    ela --ele\n\n    ela\n\ndepois", ["Uso", "rode :", "depois"]),
        ("# Uso\n\n* um\n\n    ela saiu", ["Uso", "um", "ela saiu"]),
        ('---\ntitle: ela\n---\ntexto\n\n[1]: http://a.com "ela"\n', ["texto"]),
        ("veja ![a foto](a.png) aqui", ["veja", "a foto", "aqui"]),
        ("<h1>um</h1><p>dois<br>três</p><script>ela</script><td>x</td><td>y</td>", ["um", "dois três", "x", "y"]),
    ],
)
def test_block_markup_ends_sentences_and_code_blocks_are_not_read(text, expected, line_end):
    assert read_model_sentences(text.replace("\n", line_end)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 e 2 * 3 * 4",
        "nome_do_campo e _ ou __",
        "a <b e c> d, <nome> e <NOME>",
        "viu [1][2] e [sic] (nota), [NOME][CPF]",
        "copo d`água, ``sim'' ou ``não''",
        "Folha | Política, P&D; ~5 km",
        "- Vem? - perguntou.\n- Vou.",
        "Era tarde.\n\n    Ela saiu.",
    ],
)
def test_prose_that_resembles_markup_is_literal(text):
    assert [*sentence for sentence in split_sentences(text, PT)] == tokenize(text, PT)


def test_a_wrapped_line_may_start_with_a_number():
    text = "O pedido foi aceito pelo tribunal nos termos exatos do seu artigo\n57. Ela saiu."
    assert read_model_sentences(text)[1:] == ["Ela saiu ."]


def test_inline_code_is_one_open_class_word():
    assert read_model_sentences("use `git  fetch`, `ele` e `do`") == ["use git_fetch , ele_ e do_"]


@pytest.mark.parametrize(
    "literal",
    [
        "loja.example.com/ela",
        "example.com:8080/diga-me?x=dela",
        "https://example.com/diga-me",
        "C:\\fotos\\dela\\a.png",
        "\\\\servidor\\dela",
        "/home/ela/dela",
        "~/dela",
        "../dela",
        "./dela.sh",
        "fotos/dela.png",
        "ela@example.com",
        "{{ela}}",
    ],
)
def test_url_or_path_is_one_protected_word(literal):
    text = f"Veja em {literal}."
    assert read_model_sentences(text) == [f"Veja em {literal} ."]
    assert find_protected_ranges(text) == [(8, len(text) - 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[ela](a/dela) e <b>ela</b>", ["[", "](a/dela)", "<b>", "</b>"]),
        ("ele/ela, fotos/dela, x=ela, rota /ela, ./ela", ["ele/ela", "fotos/dela", "x=ela", "/ela", "./ela"]),
        ("`ela` e **www.a.com/ela**", ["`ela`", "**www.a.com/ela**"]),
        ("A Lei nº 8.666/93 e o Banco S/A. Ela saiu.", []),
    ],
)
def test_protected_ranges(text, expected):
    assert [text[start:end] for start, end in find_protected_ranges(text)] == expected


def test_strip_markup_keeps_code_and_escapes_as_written():
    text = "Eis **a Petro-\nbras** &lt;b&gt; [de](x)\n`a b` hoje"
    assert strip_markup(text, 6, len(text) - 5, PT) == "a Petrobras &lt;b&gt; de `a b`"


def test_sentence_text_is_spelt_from_the_tokens():
    (sentence,) = read_raw("O **Rui**, viu a ja-\nnela ([aqui](x)).", PT).sentences
    assert sentence.text == "O Rui, viu a janela (aqui)."


WORDS = st.sampled_from(["casa", "Rui", "dele", "viu-o", "à", "vendê-la", "não"])
WRAPPERS = st.sampled_from(["{}", "**{}**", "_{}_", "[{}](a/ela)", "<i>{}</i>", '<a href="x">**{}**</a>'])
FRAGMENTS = st.sampled_from(
    [*"*_`[]()<>|#-.\\& \n\r", "**", "```", "](x)", "<b>", "</p>", "<code>", "</code>", "&amp;", "-\n", "de", "le", "A"]
)
MARKED_UP_TEXT = st.lists(FRAGMENTS | WORDS, max_size=30).map("".join)


@seeded
@given(st.lists(st.tuples(WORDS, WRAPPERS), min_size=1))
def test_inline_markup_changes_neither_words_nor_their_characters(pairs):
    plain, marked_up = " ".join(word for word, _ in pairs), " ".join(wrap.format(word) for word, wrap in pairs)
    expected, actual = (
        [(word.form, text[slice(*word.offsets)]) for word in read_raw(text, PT).words] for text in (plain, marked_up)
    )
    assert actual == expected


@settings(seeded, max_examples=500)
@given(MARKED_UP_TEXT)
def test_each_letter_is_in_one_token_or_protected(text):
    tokens = [*sentence for sentence in split_sentences(text, PT)]
    ranges = find_protected_ranges(text)
    for spans in ([(token.start, token.end) for token in tokens], ranges):
        offsets = [0, *itertools.chain(*spans), len(text)]
        assert offsets == sorted(offsets)
        assert all(start < end for start, end in spans)
    covered = {*range(start, end) for start, end in [*ranges, *((token.start, token.end) for token in tokens)]}
    assert all(index in covered for index, character in enumerate(text) if character.isalnum())
    assert all(token.form.split() == [token.form] for token in tokens)
    assert all(word.offsets[0] < word.offsets[1] for word in read_raw(text, PT).words)


@pytest.mark.parametrize("suffix", [".conllu", ".jsonl"])
@settings(seeded, max_examples=40)
@given(text=MARKED_UP_TEXT.map("# O **Rui** viu a ja-\nnela de-\nle e `a b`.\n{}".format))
def test_writers_round_trip_the_text(tmp_path_factory, suffix, text):
    document, path = read_raw(text, PT), tmp_path_factory.mktemp("markup") / f"text{suffix}"
    write_corpus([document], path)
    (restored,) = read_corpus(path)
    assert restored.text == text
    assert [word.offsets for word in restored.words] == [word.offsets for word in document.words]
    assert [word.form for word in restored.words] == [word.form for word in document.words]


@pytest.mark.parametrize("suffix", [".conllu", ".jsonl"])
def test_text_with_only_markup_round_trips(tmp_path, suffix):
    text, path = "```\nela = 1\n```\n", tmp_path / f"text{suffix}"
    write_corpus([read_raw(text, PT)], path)
    (restored,) = read_corpus(path)
    assert (restored.text, restored.words) == (text, [])
