from coref.inference.terminal import render_brackets


def test_nested_mentions_and_dropped_subjects_are_bracketed(marked):
    result = marked("{2 A mãe d{1 o Rui}} riu. {2 ∅}Viu-{1 o}.")
    assert render_brackets(result) == "[A mãe d[o Rui]2]1 riu. [∅]1Viu-[o]2."


def test_colours_nest_and_escape_sequences_in_the_text_are_replaced(marked):
    output = render_brackets(marked("{1 a de {2 Rui} lá} \x1b[2J"), colour=True)
    assert output == "\x1b[36m[a de \x1b[33m[Rui]2\x1b[36m lá]1\x1b[0m \ufffd[2J"
