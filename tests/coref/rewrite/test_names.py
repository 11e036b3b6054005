import pytest


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Vi {1 um carro}.", "o carro"),
        ("É {1 um médico}.", "o médico"),
        ("{1 Cantora‹PROPN Fem Sing› famosa} saiu.", "a cantora famosa"),
        ("Vi {1 os livros da mãe de Rui Nuno Reis}.", "os livros"),
        ("Vi {1 este contrato}.", "o contrato"),
        ("Vi {1 minha mãe}.", "minha mãe"),
        ("Disse: “Vi {1 minha mãe}”.", "a mãe"),
        ("Vi {1 outro homem}.", "o outro homem"),
        ("Vi {1 o homem que roubou o banco}.", "o homem"),
        ("Vi {1 o lucro apurado no semestre}.", "o lucro"),
        ("Vi {1 uma obra famosa por erros}.", "a obra"),
        ("Vi {1 uma nova espécie de sapo da Amazônia com manchas azuis}.", "a nova espécie de sapo da Amazônia"),
        ("Vi {1 o processo de exploração da mão de obra}.", "o processo de exploração"),
        ("Vi {1 os líderes da Rússia e da Turquia}.", "os líderes"),
        ("Vi {1 o porto de Recife, Pernambuco}.", "o porto de Recife"),
        ("{1 Pesquisadores da USP} descreveram um sapo.", "os pesquisadores da USP"),
        ("Comprei {1 uma geladeira semana passada}.", "a geladeira"),
        ("{1 Homem} salvo\n\n{1 Um médico} foi salvo.", "o médico"),
    ],
)
def test_a_description_is_definite_short_and_complete(marked, markup, expected):
    assert marked(markup).entities[0].name == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Vi {1 o Banco‹PROPN› do Brasil, que fechou}.", "o Banco do Brasil"),
        ("Vi {1 o Banco} do Brasil.", "o Banco do Brasil"),
        ("{1 A Procter} & Gamble lucrou.", "a Procter & Gamble"),
        ("A Ernst & {1 Young} lucrou.", "a Ernst & Young"),
        ("{1 A Secretaria de Cultura} e Turismo abriu.", "a Secretaria de Cultura e Turismo"),
        ("Vi {1 o Instituto de Educação, Ciência e Arte}.", "o Instituto de Educação, Ciência e Arte"),
        ("{1 O Decreto} nº 7.212/10 caiu.", "o Decreto nº 7.212/10"),
        ("Li {1 o decreto nº 7.212/10}.", "o decreto nº 7.212/10"),
        ("Li {1 o art. 12}.", "o art. 12"),
        ("{1 Casas‹PROPN Fem Plur›} caíram. Vi casas.", "as casas"),
        ("{1 A Tecelagem Aurora} S/A faliu.", "a Tecelagem Aurora S/A"),
        ("Vi {1 a prefeita de Campo Verde, Helena Duarte,} ontem.", "Helena Duarte"),
        ("Vi {1 o vereador Paulo Nogueira (PT)}.", "o vereador Paulo Nogueira"),
        ("Vi {1 a tenista alemã Steffi Graf}.", "a tenista Steffi Graf"),
        ("Disse que {1 o‹PRON Masc Sing› Senado} caiu.", "o Senado"),
        ("Vi {1 o Novo Mercado}.", "o Novo Mercado"),
        ("Li {1 O Globo}.", "O Globo"),
        ("A {1 Maria} saiu.", "a Maria"),
        ("Escrevi a‹ADP› {1 Maria}.", "Maria"),
        ("{1 Ana e Rui} casaram.", "Ana e Rui"),
        ("Liguei para {1 [CLIENTE_1]}.", "[CLIENTE_1]"),
        ("Vi {1 uma mulher}. {1 Duarte} saiu. {1 Helena Duarte} voltou.", "Helena Duarte"),
        ("{1 O **Docker**} mudou.", "o Docker"),
        ("{1 O [Docker](https://example.org) Compose} mudou.", "o Docker Compose"),
        ("{1 A Eletro-\nbras} lucrou.", "a Eletrobras"),
        ("{1 O comando `git log`} mudou.", "o comando `git log`"),
    ],
)
def test_a_proper_name_is_whole_and_without_markup(marked, markup, expected):
    assert marked(markup).entities[0].name == expected


@pytest.mark.parametrize(
    "markup",
    [
        "Rui é {1 um médico famoso}.",
        "Disse {1 que o governo caiu}.",
        "{1 Vender a casa} era um erro.",
        "O banco {1 faliu} ontem.",
        "{1 Nenhum aluno} saiu.",
        "{1 O Rui e a Ana} saíram.",
        "Veja {1 https://example.org/ele‹PROPN›}.",
        "{1 Ela} saiu.",
    ],
)
def test_a_clause_predicate_or_quantified_phrase_gives_no_name(marked, markup):
    assert marked(markup).entities[0].name is None


def test_a_possessive_shows_the_gender_of_its_noun(marked):
    result = marked("O banco cita {1 seu nome} sem notificá-{1 la}.")
    assert result.resolved() == result.text
