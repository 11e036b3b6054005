"""Stanza's, CorefUD 0.x's and older GUM's notations, and the check for unread MISC attributes."""

import pytest

from coref.corpus.document import Mention
from xlembed.common.errors import UserError

FORMS = ["La", "hija", "de", "Rosa", "la", "vio"]


def format_sentence(*misc_values, heads=(0,) * 6):
    rows = zip(FORMS, heads, misc_values, strict=True)
    lines = (f"{id}\t{form}\t_\t_\t_\t_\t{head}\t_\t_\t{misc}\n" for id, (form, head, misc) in enumerate(rows, 1))
    return "".join(lines) + "\n"


STANZA = [
    f"coref_chains={value}" for value in ("start-id0", "middle-id0", "middle-id0", "end-id0,unit-repr-id1", "unit-id1")
]
DIALECTS = {
    "Stanza": format_sentence(*STANZA, "start_char=19|end_char=22", heads=range(6)),
    "CorefUD 0.x": format_sentence(
        "_", "ClusterId=c0|MentionSpan=1-4", "_", "ClusterId=c1|MentionSpan=4", "ClusterId[1]=c1|MentionSpan[1]=5", "_"
    ),
    "GUM 7": format_sentence(
        "Entity=(person-1", "_", "_", "Entity=(person-2-Rosa_Díaz-Rey)person-1)", "Entity=(person-2-Rosa_Díaz-Rey)", "_"
    ),
}


@pytest.mark.parametrize("name", DIALECTS)
def test_dialect_is_read_and_written_as_entity_brackets(read_saved, get_chains, round_trip, name):
    [document] = read_saved(DIALECTS[name], "a.conllu")
    assert get_chains(document) == [["La hija de Rosa"], ["Rosa", "la"]]
    assert {(word.head, word.misc) for word in document.words[:5]} == {("_", "_")}
    assert get_chains(round_trip([document], "conllu")[0][0]) == get_chains(document)


def test_old_corefud_has_heads_gaps_stacked_mentions_and_links(read_saved):
    stacked = "ClusterId[1]=a|ClusterId[2]=b|ClusterType[2]=person|MentionSpan[1]=1-2|MentionSpan[2]=1-2,4"
    text = format_sentence("_", stacked, "_", "_", "Bridging=a:part|ClusterId=c|SplitAnte=a+b", "_")
    [document] = read_saved(text, "a.conllu")
    assert [mention for _, mention in document.iter_mentions()] == [
        Mention(0, 2, head=1),
        Mention(0, 4, head=1, gaps=(2,), attributes={"etype": "person"}),
        Mention(4, 5, head=4),
    ]
    assert document.words[4].misc == "Bridge=a<c:part|SplitAnte=a<c,b<c"


def test_stanza_documents_and_empty_nodes_are_separated(read_saved, get_chains):
    zero = "5.2\t_\t_\t_\t_\t_\t_\t_\t_\tcoref_chains=unit-id0\n"
    text = "# sent_id = 0\n" + DIALECTS["Stanza"].replace("6\tvio", zero + "6\tvio")
    documents = read_saved(text * 2, "a.conllu")
    assert list(map(get_chains, documents)) == [[["La hija de Rosa", "_"], ["Rosa", "la"]]] * 2


def test_stanza_output_on_a_gold_file_requires_a_selection(read_saved, get_chains):
    text = format_sentence(*STANZA, "Entity=(e1)")
    assert get_chains(read_saved(text, "a.conllu", labels="gold")[0]) == [["vio"]]
    assert get_chains(read_saved(text, "a.conllu", labels="predicted")[0]) == [["La hija de Rosa"], ["Rosa", "la"]]
    with pytest.raises(UserError, match="gold labels in 'Entity' and predicted labels in 'coref_chains'"):
        read_saved(text, "a.conllu")


@pytest.mark.parametrize(
    ("misc", "message"),
    [
        ("Coref=3", "MISC attribute 'Coref' appears to contain coreference labels"),
        ("(3)", r"MISC attribute '\(3\)' appears"),
        ("coref_chains=3", "coref_chains='3' is invalid"),
        ("coref_chains=start-id3", "mention of 'e3' is never closed"),
        ("ClusterId=c|MentionSpan=1-9", "MentionSpan='1-9' refers to an ID"),
    ],
)
def test_unread_or_invalid_labels_are_named_in_an_error(read_saved, misc, message):
    with pytest.raises(UserError, match=rf"a\.conllu:1: {message}"):
        read_saved(format_sentence(misc, *"_____"), "a.conllu")


@pytest.mark.parametrize("name", DIALECTS)
def test_corrupted_file_yields_a_one_line_error_or_valid_documents(check_corruptions, name):
    check_corruptions(DIALECTS[name], "a.conllu")
