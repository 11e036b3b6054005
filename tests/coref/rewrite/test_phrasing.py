import unicodedata

import pytest

PORTUGUESE = "{1 A Maria} viu {2 o João}, {3 um carro} e {4 duas casas}. "
SPANISH = "{1 María} vio {2 el coche}, a {3 un profesor} y {4 unas casas}. "
CATALAN = "{1 Anna} mira {2 un alcalde}, {3 un metge} i {4 una universitat}. "
GALICIAN = "{1 Uxía} fala con {2 un home}. "


def resolve_second_sentence(result, **options):
    return result.resolved(**options).partition(". ")[2]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{1 Ela} adora dirigi-{3 lo}.", "A Maria adora dirigir o carro."),
        ("Ontem {2 ele} saiu.", "Ontem o João saiu."),
        ("A mãe d{2 ele} pensa n{4 elas}.", "A mãe do João pensa nas casas."),
        ("D{2 ele} nada se sabe.", "Do João nada se sabe."),
        ("Foi feito por {1 ela} e dado a‹ADP› {2 ele}.", "Foi feito pela Maria e dado ao João."),
        ("A‹ADP› {1 ela} coube tudo.", "À Maria coube tudo."),
        ("Falei com {1 ela}.", "Falei com a Maria."),
        ("Rui disse-{1 lhe} tudo.", "Rui disse à Maria tudo."),
        ("Rui não {2 lhe} respondeu.", "Rui não respondeu ao João."),
        ("Rui já {3 o} tinha vendido.", "Rui já tinha vendido o carro."),
        ("Tinha-{3 o} vendido.", "Tinha vendido o carro."),
        ("Saiu antes de {2 ele} sair.", "Saiu antes de o João sair."),
        ("Vi todas‹DET Tot› {4 elas}.", "Vi todas as casas."),
        ("Venderam-{3 no} ontem.", "Venderam o carro ontem."),
        ("Rui vendê-{3 lo}-ia.", "Rui venderia o carro."),
        ("Rui fê-{4 las} e quer pô-{3@0 lo} à venda.", "Rui fez as casas e quer pô-lo à venda."),
        ("Rui comprá-{3 lo}-á.", "Rui comprará o carro."),
        ("Chegou {1 seu} irmão Pedro.", "Chegou o irmão da Maria, Pedro."),
        ("{1 Seu} irmão Pedro Reis saiu.", "O irmão da Maria, Pedro Reis, saiu."),
        ("Vi um de {1 seus} livros aberto‹ADJ Sing amod›.", "Vi um dos livros da Maria aberto."),
        ("Vamos destruí-{4 las}.", "Vamos destruir as casas."),
        ("{1 Sua} casa ardeu.", "A casa da Maria ardeu."),
        ("Ardeu a {1 sua} casa.", "Ardeu a casa da Maria."),
        ("A {1 sua} casa ardeu.", "A casa da Maria ardeu."),
        ("Moro em {1 sua} casa nova.", "Moro na casa nova da Maria."),
        ("Saiu do {2 seu} gabinete.", "Saiu do gabinete do João."),
        ("Fica a‹ADP› {2 seu} critério.", "Fica ao critério do João."),
        ("Li {2 seus} dois últimos livros.", "Li os dois últimos livros do João."),
        ("Li {1 sua} proposta de reforma.", "Li a proposta de reforma da Maria."),
        ("{1 Sua} equipe estuda o caso.", "A equipe da Maria estuda o caso."),
        ("Li {1 sua} obra mais famosa.", "Li a obra mais famosa da Maria."),
        ("Vi {1 seu} irmão alto e magro.", "Vi o irmão alto e magro da Maria."),
        ("Vi {1 sua} pa-\nnela.", "Vi a pa-\nnela da Maria."),
        ("{1 ELA} ADORA DIRIGI-{3 LO}.", "A MARIA ADORA DIRIGIR O CARRO."),
        ("VI O PAI D{1 ELA} EM {2 SUA} CASA.", "VI O PAI DA MARIA NA CASA DO JOÃO."),
        ("**{1 Ela}** saiu.", "**A Maria** saiu."),
        ("Tem {1 seu} profundo respeito.", "Tem o profundo respeito da Maria."),
    ],
)
def test_portuguese_pronouns_are_replaced(marked, markup, expected):
    assert resolve_second_sentence(marked(PORTUGUESE + markup)) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{1 Ella} quiere comprar{2 lo}.", "María quiere comprar el coche."),
        ("Hablan de {3 él}.", "Hablan del profesor."),
        ("Luis {2 lo} ha vendido.", "Luis ha vendido el coche."),
        ("Luis {1 la} saludó.", "Luis saludó a María."),
        ("{3 Lo} detuvieron.", "Detuvieron al profesor."),
        ("Luis {1 le} escribió.", "Luis le escribió a María."),
        ("Sigue pintándo{4 las}.", "Sigue pintando las casas."),
        ("Vive en {1 su} casa.", "Vive en la casa de María."),
        ("Salió de {3 su} despacho.", "Salió del despacho del profesor."),
        ("Es {1 su} área.", "Es el área de María."),
    ],
)
def test_spanish_pronouns_are_replaced(marked, markup, expected):
    assert resolve_second_sentence(marked(SPANISH + markup, "es")) == expected


@pytest.mark.parametrize(
    ("markup", "lang", "expected"),
    [
        (CATALAN + "{2 Ell} surt.", "ca", "L'alcalde surt."),
        (CATALAN + "Parla d'{2 ell}.", "ca", "Parla de l'alcalde."),
        (CATALAN + "Parla d'{3 ell}.", "ca", "Parla del metge."),
        (CATALAN + "Parla d'{1 ella}.", "ca", "Parla d'Anna."),
        (CATALAN + "Mira la {3 seva} casa.", "ca", "Mira la casa del metge."),
        (CATALAN + "La {1 seva} obra surt.", "ca", "L'obra d'Anna surt."),
        (CATALAN + "Parla del {1 seu} amic.", "ca", "Parla de l'amic d'Anna."),
        (GALICIAN + "{1 Ela} fala con {2 el}.", "gl", "Uxía fala co home."),
        (GALICIAN + "Vive na {2 súa} casa.", "gl", "Vive na casa do home."),
    ],
)
def test_catalan_and_galician_pronouns_are_replaced(marked, markup, lang, expected):
    assert resolve_second_sentence(marked(markup, lang)) == expected


@pytest.mark.parametrize(
    ("markup", "lang"),
    [
        (PORTUGUESE + "{2 Ele} mesmo saiu.", "pt"),
        (PORTUGUESE + "Rui, por {2 sua} vez, saiu.", "pt"),
        (PORTUGUESE + "Vi {1 seus} alunos Pedro e Nuno.", "pt"),
        (PORTUGUESE + "O livro é {2 seu}.", "pt"),
        (PORTUGUESE + "Rui {2 o} mandou sair.", "pt"),
        (PORTUGUESE + "Ontem Rui propô‹VERB Inf›-{3 lo}.", "pt"),
        (PORTUGUESE + "Vi a‹ADP› {1 sua} casa.", "pt"),
        (PORTUGUESE + "Vi {1 seu} comando `ls`.", "pt"),
        (PORTUGUESE + "Rui tem-{1 lhe} dado tudo.", "pt"),
        (PORTUGUESE + "Vi {1 sua} casa e carro.", "pt"),
        (PORTUGUESE + "Tem {1 sua} própria casa.", "pt"),
        (PORTUGUESE + "Li {1 sua} obra repleta dos erros.", "pt"),
        (PORTUGUESE + "Vi {1 sua} **casa**.", "pt"),
        (CATALAN + "Parla amb {4 ella}.", "ca"),
        (CATALAN + "Pere {1 li} escriu.", "ca"),
        (PORTUGUESE + "Rui deu-se-{1 lhe} todo.", "pt"),
        (SPANISH + "Luis se {2 lo} dio.", "es"),
        (SPANISH + "Quiere dárse{2 lo}.", "es"),
        (SPANISH + "Luis {1 le} escribió a {1 María}.", "es"),
        (SPANISH + "Es {1 su} informe.", "es"),
    ],
)
def test_a_pronoun_remains_where_a_name_has_no_safe_position(marked, markup, lang):
    assert marked(markup, lang).edits() == []


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{1 ∅}Saiu cedo.", "A Maria saiu cedo."),
        ("Não se {1 ∅}queixou.", "A Maria não se queixou."),
        ("Depois {4 ∅}caíram.", "Depois as casas caíram."),
        ("{1 ∅}Comprou-{3 o}.", "A Maria comprou o carro."),
        ("Não {3 o} {1 ∅}comprou.", "A Maria não comprou o carro."),
        ("{1 ∅}Saiu e {1 ∅}voltou.", "A Maria saiu e voltou."),
        ("“Não”, {1 ∅}disse.", "“Não”, disse a Maria."),
        ("{1 ∅}Saímos.", "Saímos."),
        ("{1 ∅}Saíram.", "Saíram."),
    ],
)
def test_dropped_subjects_are_inserted_on_request(marked, markup, expected):
    result = marked(PORTUGUESE + markup)
    assert resolve_second_sentence(result, subjects=True) == expected
    assert "Maria" not in resolve_second_sentence(result)


def test_descriptions_are_replaced_by_names_on_request(marked):
    result = marked("{1 A Petrobras} lucrou. O chefe d{1 a empresa} saiu. É {1 a líder}.")
    assert result.edits() == []
    assert result.resolved(descriptions=True) == "A Petrobras lucrou. O chefe da Petrobras saiu. É a líder."


def test_a_name_is_not_replaced_by_itself(marked):
    assert marked("{1 O DOM} mudou. {1 O DOM‹NOUN Masc Sing›} caiu.").edits(descriptions=True) == []


def test_a_description_remains_where_another_gender_would_break_agreement(marked):
    assert marked("{1 O Itaú} lucrou. {1 A empresa} foi vendida.").edits(descriptions=True) == []


def test_a_pronoun_that_is_never_replaced_is_annotated(marked):
    assert (
        resolve_second_sentence(marked(CATALAN + "Pere {1 li} escriu.", "ca"), annotate=True)
        == "Pere li [Anna] escriu."
    )


def test_annotating_keeps_every_word(marked):
    result = marked(PORTUGUESE + "{1 Ela} quer dirigi-{3 lo}. Não {2 ∅}quis.")
    expected = "Ela [Maria] quer dirigi-lo [o carro]. [João] Não quis."
    assert resolve_second_sentence(result, annotate=True, subjects=True) == expected


def test_edits_index_a_text_with_emoji_and_decomposed_accents(marked):
    result = marked(unicodedata.normalize("NFD", "👩‍👩‍👧 {1 O João} é ótimo.\r\n\r\nVou levá-{1 lo} à mãe d{1 ele}."))
    assert unicodedata.normalize("NFC", result.resolved()).endswith("\r\n\r\nVou levar o João à mãe do João.")
    assert all(result.text[edit.start : edit.end] == edit.original for edit in result.edits())
    assert [edit.entity for edit in result.edits()] == ["e1", "e1"]
