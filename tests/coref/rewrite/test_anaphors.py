import pytest


@pytest.mark.parametrize(
    "markup",
    [
        "{1 Rui} disse: “{1 Ele} saiu”.",
        '{1 Rui} disse: "Bem. {1 Ele} saiu."',
        "{1 Rui} disse: «{1 Ele} saiu».",
        "{1 Rui} disse: '{1 ele} saiu'.",
        "{1 Rui} disse: “Sem prazo, {1 ele} saiu.",
        "{1 Rui} chegou.\n— {1 Ele} saiu — disse Ana. — Vi-{1 o}.",
        "{1 Rui} chegou.\n— Não vi, hoje\n{1 ele} saiu.",
        "{1 Rui} chegou.\n\n> {1 Ele} saiu.",
    ],
)
def test_quoted_text_is_not_edited(marked, markup):
    assert marked(markup).edits() == []


def test_narration_between_dashes_and_after_quotations_is_edited(marked):
    result = marked('{1 Ana} riu.\n— Vem — disse {1 ela}. — Já.\n“Sim\n\n{1 Ela} saiu com 15" e {1 sua} mala.')
    assert result.resolved() == 'Ana riu.\n— Vem — disse Ana. — Já.\n“Sim\n\nAna saiu com 15" e a mala de Ana.'


def test_a_quotation_mark_in_code_opens_no_quotation(marked):
    assert marked('{1 Ana} usa `"`. {1 Ela} saiu.').resolved().endswith("Ana saiu.")


@pytest.mark.parametrize(
    "markup",
    [
        "{1 O técnico} chegou. Você já tem {1 seu} código?",
        "{1 O banco} mudou. Digite {1 sua} senha.",
        "Ana: {1 O Rui} ligou.\nLoja: Qual é o {1 seu} pedido? Posso ajudá-{1 lo}?",
        "Olá! Vi {1 o pedido}. É um prazer atendê-{1 lo}.",
    ],
)
def test_a_form_that_may_be_second_person_is_not_edited(marked, markup):
    assert marked(markup).edits() == []


def test_address_does_not_block_other_objects_or_reach_out_of_a_quotation(marked):
    assert marked("Veja {1 o comando}. Você quer usá-{1 lo}?").resolved().endswith("quer usar o comando?")
    assert marked("{1 Ana} disse: “Você saiu”. {1 Sua} mãe riu.").resolved().endswith("A mãe de Ana riu.")


@pytest.mark.parametrize(
    "markup",
    [
        "Vi {1 o código}. O time fez {1 o‹DET Art Masc Sing›} build.",
        "Vi {1 o código}. O time fez {1 o} build‹VERB Fin 3 Sing 0.6›.",
        "Vi {1 a casa}. Isso tem tudo {1 a} ver com Rui.",
        "{1 A Ana} tem {1 ELA}.",
        "{1 A Ana} escreve para a revista {1 Ela}.",
        "{1 O Rui} saiu. {1 Seu} Antenor riu.",
    ],
)
def test_a_word_that_is_not_a_pronoun_is_not_edited(marked, markup):
    assert marked(markup).edits() == marked(markup).edits(annotate=True) == []


@pytest.mark.parametrize(
    ("markup", "lang"),
    [
        ("{1 O Rui} saiu. A Ana não {1 o} sabia.", "pt"),
        ("{1 O Rui} saiu. A Ana também {1 o} fez.", "pt"),
        ("{1 Luis} salió. Ana {1 lo} sabía.", "es"),
    ],
)
def test_a_pronoun_that_may_stand_for_a_clause_is_not_edited(marked, markup, lang):
    assert marked(markup, lang).edits() == []


@pytest.mark.parametrize(
    "markup",
    [
        "{1 O Rui} {1 o} viu.",
        "{1 O Rui} quer levá-{1 lo}.",
        "{1 O homem que {1 ele} viu} saiu.",
        "{1 O Rui}, {1 ele} saiu.",
        "Vi {1 Nuno Reis}, {1 seu} amigo.",
        "{1 Nuno Reis} é {1 seu} amigo.",
    ],
)
def test_a_pronoun_that_cannot_refer_to_its_neighbour_is_not_edited(marked, markup):
    assert marked(markup).edits() == []
