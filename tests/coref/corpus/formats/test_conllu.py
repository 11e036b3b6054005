from dataclasses import replace

import pytest

from coref.corpus import limits
from coref.corpus.document import Document, Entity, Mention, Word
from coref.corpus.formats import write_corpus
from xlembed.common.errors import UserError


def format_row(id, form, misc="_", deps="_"):
    dependency = "0\troot" if id == 1 else "1\tdep" if isinstance(id, int) else "_\t_"
    return f"{id}\t{form}\t_\t_\t_\t_\t{dependency}\t{deps}\t{misc}\n"


CLEAN = (
    "# newdoc id = a\n# global.Entity = eid-etype-head-other\n# sent_id = 1\n# text = Ana y Luis del pueblo\n"
    + format_row(1, "Ana", "Entity=(e3[1/2]--1(e1-person-1)")
    + format_row(2, "y", "Entity=e3[1/2])")
    + format_row(3, "Luis", "Bridge=e1<e2:part|Entity=(e2-person-1)")
    + format_row("4-5", "del")
    + format_row(4, "de")
    + format_row(5, "el")
    + format_row(6, "pueblo", "Entity=(e3[2/2]--1)")
    + "\n# sent_id = 2\n# text = Cantan\n"
    + format_row("0.1", "_", "Entity=(e4--2|SplitAnte=e1<e4,e2<e4", deps="1:nsubj")
    + format_row(1, "Cantan", "Entity=e4)")
    + "\n"
)


def test_gaps_empty_nodes_tokens_and_links_round_trip(read_saved, get_chains, tmp_path):
    [document] = read_saved(CLEAN, "a.conllu")
    assert get_chains(document) == [["Ana"], ["Ana y pueblo"], ["Luis"], ["_ Cantan"]]
    assert [(token.form, token.start, token.end) for token in document.sentences[0].tokens] == [("del", 3, 5)]
    assert document.entities[3].mentions == [Mention(6, 8, head=7)]
    write_corpus([document], tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        "\n\n" + CLEAN.replace("\n\n", "\n \n\n\n"),
        CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("# sent_id = 1", "\n# sent_id = 1"),
        CLEAN.replace("# global.Entity = eid-etype-head-other\n", ""),
    ],
    ids=["bom", "crlf", "no last newline", "extra blank lines", "no blank lines", "loose header", "no global.Entity"],
)
def test_whitespace_and_encoding_variants_equal_the_clean_file(read_saved, content):
    assert read_saved(content, "a.conllu") == read_saved(CLEAN, "a.conllu")


def test_a_file_that_is_not_utf_8_names_the_line_and_the_option(read_saved):
    content = CLEAN.replace("3\tLuis", "3\tLuís").encode("cp1252")
    with pytest.raises(UserError, match=r"a\.conllu:7: .*--encoding"):
        read_saved(content, "a.conllu")
    assert read_saved(content, "a.conllu", encoding="cp1252")[0].words[2].form == "Luís"


def test_a_file_with_no_newdoc_is_one_document_named_after_it(read_saved):
    [document] = read_saved(CLEAN.replace("# newdoc id = a\n", ""), "story.conllu")
    assert (document.id, document.has_explicit_id, len(document.entities)) == ("story", False, 4)


def test_entity_fields_may_have_any_order(read_saved, round_trip):
    text = (
        "# global.Entity = etype-GRP-infstat-head\n"
        + format_row(1, "a", "Entity=(place-7-new-2")
        + format_row(2, "b", "Entity=7)")
    )
    documents = read_saved(text, "a.conllu")
    assert documents[0].entities == [Entity("7", [Mention(0, 2, 1, attributes={"etype": "place", "infstat": "new"})])]
    assert round_trip(documents, "conllu")[0][0].entities == documents[0].entities


def test_duplicate_entity_ids_are_prefixed_in_mentions_and_links(read_saved, round_trip, get_chains):
    documents = read_saved(CLEAN + CLEAN.replace("id = a", "id = b"), "a.conllu")
    (first, second), omitted = round_trip(documents, "conllu")
    assert get_chains(first) == get_chains(second) == get_chains(documents[0])
    assert {entity.id for entity in second.entities} == {"d2.e1", "d2.e2", "d2.e3", "d2.e4"}
    assert (second.words[2].misc, second.words[6].misc) == (
        "Bridge=d2.e1<d2.e2:part",
        "SplitAnte=d2.e1<d2.e4,d2.e2<d2.e4",
    )
    assert not omitted


def test_links_to_removed_entities_are_dropped_and_counted(read_saved, round_trip):
    [document] = read_saved(CLEAN, "a.conllu")
    [restored], omitted = round_trip([replace(document, entities=[Entity("new", [Mention(0, 1)])])], "conllu")
    assert {word.misc for word in restored.words} == {"_"}
    assert omitted == {"links to removed entities": 3}


@pytest.mark.parametrize("spans", [[(0, 3), (2, 5)], [(0, 4), (1, 5)], [(0, 5), (0, 2), (1, 2)]])
def test_overlapping_mentions_of_one_entity_survive(build_document, round_trip, spans):
    [restored], omitted = round_trip([build_document("a b c d e", entities=[spans])], "conllu")
    assert [(mention.start, mention.end, mention.gaps) for _, mention in restored.iter_mentions()] == [
        (*span, ()) for span in spans
    ]
    assert not omitted


def test_a_document_built_in_code_gets_the_required_ids_and_dependencies(tmp_path, round_trip):
    words = [Word("a\tb"), Word(""), Word("_", empty=True)]
    document = Document("my doc", words, entities=[Entity("o João (1)", [Mention(0, 2), Mention(2, 3)])])
    [restored], _ = round_trip([document], "conllu")
    assert [word.form for word in restored.words] == ["a\tb", "", "_"]
    assert (restored.sentences[0].id, restored.words[2].deps, len(restored.entities[0].mentions)) == (
        "my_doc-s1",
        "0:dep",
        2,
    )


def test_an_inferred_head_is_not_written_as_an_annotated_one(build_document, round_trip):
    [restored], _ = round_trip([build_document("a casa", entities=[[(0, 2)]])], "conllu")
    assert restored.entities[0].mentions[0].head is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Entity=e4)", "_", r":15: mention of 'e4' is never closed"),
        ("Entity=(e4--2|", "", r":16: closing bracket of 'e4' has no opening"),
        ("Entity=(e3[2/2]--1)", "_", r":5: mention of 'e3' is never closed"),
        ("(e4--2", "(e4--3", r":16: .* has head '3'; expected a number from 1 to 2"),
        ("3\tLuis", "4\tLuis", r":7: expected the ID 3, not '4'"),
        ("2\ty\t_\t", "2\ty\t", r":6: expected CoNLL-U's 10 columns, not 9"),
        ("\t", " ", r":5: expected tab-separated"),
        ("4-5", "4-9", r":11: sentence ends before word 9"),
        ("= eid-", "= id-", r":2: global.Entity has no eid"),
        ("Cantan\n", "x" * limits.MAX_LINE_LENGTH + "\n", r":14: line exceeds 1,000,000 characters"),
        ("Entity=e4)", "Entity=" + "(e" * 300, r":16: over 200 mentions are open"),
    ],
    ids=range(11),
)
def test_invalid_input_error_names_the_line_and_the_fix(read_saved, old, new, message):
    with pytest.raises(UserError, match=message):
        read_saved(CLEAN.replace(old, new), "a.conllu")


def test_oversized_sentence_is_rejected(read_saved):
    with pytest.raises(UserError, match=r":1: sentence exceeds 20,000 words"):
        read_saved("".join(format_row(number, "a") for number in range(1, 20_002)), "a.conllu")


def test_an_unparsed_sentence_is_written_as_a_valid_tree_and_read_as_unparsed(build_document, round_trip, tmp_path):
    document = build_document("Hoje ∅ saiu", "Sim", entities=[[(1, 2)]], id="news/dia 1")
    document.sentences[0].id = "news/dia 1-s1"
    [restored], _ = round_trip([document], "conllu")
    assert (restored.words, [sentence.comments for sentence in restored.sentences]) == (document.words, [[], []])
    lines = (tmp_path / "round-trip.conllu").read_text().splitlines()
    assert "# sent_id = news_dia_1-s1" in lines
    assert [(cells[3], *cells[6:9]) for line in lines if len(cells := line.split("\t")) == 10] == [
        ("X", "0", "root", "0:root"),
        ("_", "_", "_", "2:nsubj"),
        ("X", "1", "dep", "1:dep"),
        ("X", "0", "root", "0:root"),
    ]


def test_a_parse_that_replaced_the_placeholders_is_read(read_saved):
    rows = "1\tEla\t_\tPRON\t_\t_\t2\tnsubj\t_\t_\n2\tsaiu\t_\tVERB\t_\t_\t0\troot\t_\t_\n"
    [document] = read_saved("# coref_placeholders = tree upos\n" + rows, "a.conllu")
    assert [word.head for word in document.words] == ["2", "0"]


def test_heads_of_zero_without_relations_are_read_as_unparsed(read_saved):
    [document] = read_saved("1\tEla\t_\t_\t_\t_\t0\t_\t_\t_\n2\tsaiu\t_\t_\t_\t_\t0\t_\t_\t_\n", "a.conllu")
    assert [word.head for word in document.words] == ["_", "_"]
