import re

import pytest

from coref.corpus.formats import write_corpus
from xlembed.common.errors import UserError

CORREF = """#begin document d

0\tO\to\tart\tM=S\t_\t(1
1\tGabinete\t\tprop\tM=S\t0\t1)|(1
2\t\t\tprop\tM=S\t_\t_
3\t2007\t2007\tnum\t-\t_\t(2)|1)

#end document

"""
ONTONOTES = """#begin document (nw/a); part 000
nw/a   0   0   #     NN   (TOP*   -     -   -   Ana   *   (ARG0*)   (0)
nw/a   0   1   ran   VBD  *)      run   01  -   Ana   *   (V*)      -

#end document
#begin document (nw/a); part 001
nw/a   1   0   She   PRP  (TOP*)  -     -   -   -     *   (0)

#end document
"""


def test_corref_pt_columns_and_adjacent_mentions_round_trip(read_saved, get_chains, tmp_path):
    [document] = read_saved(CORREF, "a.conll")
    assert get_chains(document) == [["2007"], ["O Gabinete", "Gabinete  2007"]]
    assert [(word.lemma, word.xpos) for word in document.words[:2]] == [("o", "art"), ("_", "prop")]
    write_corpus([document], tmp_path / "b.conll")
    assert (tmp_path / "b.conll").read_text() == CORREF


def test_each_part_is_a_document_and_keeps_its_columns(read_saved, round_trip, get_chains):
    first, second = documents = read_saved(ONTONOTES, "a.v4_gold_conll")
    assert (first.id, second.id) == ("(nw/a); part 000", "(nw/a); part 001")
    assert (get_chains(first), get_chains(second)) == ([["#"]], [["She"]])
    assert (first.sentences[0].speaker, first.words[1].lemma) == ("Ana", "run")
    assert round_trip(documents, "conll") == (documents, {})


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CORREF,
        CORREF.replace("\n", "\r\n"),
        CORREF.rstrip(),
        "\n" + CORREF.replace("\n\n", "\n\n \n\n"),
        CORREF.replace("\t", " "),
        CORREF.replace("\t", "    "),
        CORREF.replace("\n", "\t\n"),
        CORREF.replace("\t", "  \t "),
    ],
    ids=["bom", "crlf", "no last newline", "extra blank lines", "spaces", "runs of spaces", "trailing tabs", "padded"],
)
def test_whitespace_and_encoding_variants_equal_the_clean_file(read_saved, content):
    assert read_saved(content, "a.conll") == read_saved(CORREF, "a.conll")


def test_numbers_saved_as_floats_do_not_move_the_word_column(read_saved):
    [document] = read_saved(re.sub(r"(?m)^(\d)\t", r"\1.0\t", CORREF), "a.conll")
    assert [word.form for word in document.words] == ["O", "Gabinete", "", "2007"]


def test_form_and_label_columns_suffice(read_saved, get_chains):
    [document] = read_saved("#begin document d\n# a note\nthe (1\n# 1)\n#end document\n", "a.conll")
    assert get_chains(document) == [["the #"]]


def test_omitted_data_is_counted_and_logged(build_document, round_trip, get_chains, caplog):
    document = build_document("Ana veio", "∅ Cantou a b c d", entities=[[(0, 1), (2, 3)], [(3, 7), (4, 8)]])
    [restored], omitted = round_trip([document], "conll")
    assert get_chains(restored) == [["Ana"], ["Cantou a b c"]]
    assert omitted == {"zero mentions": 1, "empty nodes": 1, "mentions that cross others of their entity": 1}
    assert "zero mentions (1)" in caplog.text


def test_entity_ids_become_the_numbers_that_the_reference_scorer_needs(build_document, round_trip):
    document = build_document("a b c", entities=[[(0, 1)], [(1, 2)], [(2, 3)]])
    document.entities[1].id = "0"
    assert [entity.id for entity in round_trip([document], "conll")[0][0].entities] == ["1", "0", "2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(2)|1)", "(2)", r":4: mention of '1' is never closed"),
        ("(2)|1)", "2)|1)", r":6: closing bracket of '2' has no opening"),
        ("(2)|1)", "yes", r":6: invalid label 'yes' in the last column"),
        ("\tnum\t", "\t", r":6: expected 7 columns, not 6"),
        ("#end document", "", r":1: document has no '#end document'"),
        ("#begin document d", "", r":3: expected CoNLL-2012's '#begin document NAME'"),
        ("(2)|1)", "|".join(["(2"] * 300), r":6: over 200 mentions are open"),
    ],
    ids=range(7),
)
def test_invalid_input_error_names_the_line_and_the_fix(read_saved, old, new, message):
    with pytest.raises(UserError, match=message):
        read_saved(CORREF.replace(old, new), "a.conll")


def format_document(*rows):
    return "\n".join(["#begin document (d); part 0", *rows, "#end document", ""])


@pytest.mark.parametrize("row_end", ["\t", ""], ids=["empty cell", "trimmed"])
def test_an_empty_label_column_is_read(read_saved, get_chains, row_end):
    rows = ["d\t0\t0\tSim\t_\t_" + row_end, "", "d\t0\t0\tO\t_\t_\t(4", "d\t0\t1\tvelho\t_\t_" + row_end]
    [document] = read_saved(format_document(*rows, "d\t0\t2\tcais\t_\t_\t4)"), "a.conll")
    assert get_chains(document) == [["O velho cais"]]
    assert {len(word.columns) for word in document.words} == {6}


@pytest.mark.parametrize(
    "labels", [("(0", "0", "0|(1)", "0)"), ("_(0", "_", "-|(1)", "0)"), ("(place-0", "_", "(place-1)", "place-0)")]
)
def test_label_variants_of_other_corpora_are_read(read_saved, get_chains, labels):
    rows = (f"{number}\t{form}\t{label}" for number, (form, label) in enumerate(zip("abcd", labels, strict=True)))
    assert get_chains(read_saved(format_document(*rows), "a.conll")[0]) == [["a b c d"], ["c"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1\tEla\t(1)\tPRON\t_", "column '3' appears to contain coreference labels"),
        ("1\tEla\t(1)\t(2)", "column '3' appears"),
        ("1\tEla\t7", "invalid label '7'"),
    ],
)
def test_unread_labels_are_named_in_an_error(read_saved, row, message):
    with pytest.raises(UserError, match=rf"a\.conll:2: {message}"):
        read_saved(format_document(row), "a.conll")


def test_predicted_labels_are_the_last_of_two_columns(read_saved):
    [document] = read_saved(format_document("1\tEla\t(1)\t(2)"), "a.conll", labels="predicted")
    assert [entity.id for entity in document.entities] == ["2"]


def test_semeval_dropped_subjects_are_empty_nodes_that_keep_their_rows(read_saved, round_trip):
    words = [("_", 3, "(1)"), ("Ya", 3, "-"), ("sabe", 0, "-"), ("que", 6, "-"), ("_", "_", "(1)"), ("gana", 3, "-")]
    rows = (
        "\t".join(map(str, [number, form, form, *"_____", head, *"_______", label]))
        for number, (form, head, label) in enumerate(words, 1)
    )
    [document] = read_saved(format_document(*rows), "a.conll")
    assert [word.deps for word in document.words if word.empty] == ["2:nsubj", "4:nsubj"]
    assert [mention.start for _, mention in document.iter_mentions()] == [0, 4]
    assert round_trip([document], "conll") == ([document], {})
