import pytest

from coref.corpus.formats import read_corpus, write_corpus
from xlembed.common.errors import UserError

EXPORT = """#FORMAT=WebAnno TSV 3.3
#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink|referenceRelation|referenceType


#Sentence.id=s1
#Text=😊 Ana_B tem
#Text=um cão
1-1\t0-2\t😊\t_\t_\t
1-2\t3-8\tAna\\_B\tcoref->1-1\tperson[1]\t
1-3\t9-12\ttem\t_\t_\t
1-4\t13-15\tum\t*->2-1\t*[2]\t
1-5\t16-19\tcão\t*->2-1\t*[2]\t

#Text=Gosta dele.
2-1\t20-25\tGosta\t_\t_\t
2-2\t26-30\tdele\t_\t_\t
2-2.1\t27-30\tele\t*->2-2\t*[2]\t
2-3\t30-31\t.\t_\t_\t
"""


def test_chains_sub_tokens_escapes_and_utf_16_offsets_round_trip(read_saved, get_chains, tmp_path):
    [document] = read_saved(EXPORT, "a.tsv")
    assert document.text == "😊 Ana_B tem\num cão\nGosta dele."
    assert get_chains(document) == [["Ana_B"], ["um cão", "ele"]]
    assert document.entities[0].mentions[0].attributes == {"etype": "person", "relation": "coref"}
    assert not write_corpus([document], tmp_path / "b.tsv")
    assert (tmp_path / "b.tsv").read_text() == EXPORT


def test_language_splits_a_token_with_a_sub_token_mention(read_saved):
    assert [word.form for word in read_saved(EXPORT, "a.tsv", language="pt")[0].words[6:8]] == ["de", "ele"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + EXPORT,
        EXPORT.replace("\n", "\r\n"),
        EXPORT.replace("\t\n", "\n").strip(),
        EXPORT.replace("\n", "\n\n"),
    ],
    ids=["bom", "crlf", "trimmed", "extra blank lines"],
)
def test_whitespace_and_encoding_variants_equal_the_clean_file(read_saved, content):
    assert read_saved(content, "a.tsv") == read_saved(EXPORT, "a.tsv")


def test_other_layers_are_skipped_with_a_warning(read_saved, get_chains, caplog):
    header = "#FORMAT=WebAnno TSV 3.2\n#T_SP=a.Mark|\n#T_CH=a.Link|referenceType|referenceRelation\n\n\n"
    [document] = read_saved(header + "#Text=Ana\n1-1\t0-3\tAna\t*\t*[1]|*[2]\t*->1-1|*->2-1\n", "a.tsv")
    assert get_chains(document) == [["Ana"], ["Ana"]]
    assert "not Mark" in caplog.text


def test_corpus_is_written_as_a_directory_with_one_file_per_document(build_document, tmp_path):
    documents = [build_document("a b", entities=[[(0, 1), (1, 2)]], id=id) for id in ("../up", "(nw/a); part 000")]
    with pytest.raises(UserError, match="contains one document"):
        write_corpus(documents, tmp_path / "out.tsv")
    write_corpus(documents, tmp_path / "out", "webanno")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert {document.id for document in read_corpus(tmp_path / "out")} == {"../up", "(nw/a); part 000"}
    with pytest.raises(UserError, match="pass a new or empty directory"):
        write_corpus(documents, tmp_path / "out", "webanno")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TSV 3.3", "TSV 2", ":1: expected '#FORMAT=WebAnno TSV 3.3'"),
        ("3-8", "2-7", ":9: .*UTF-16 units"),
        ("coref->1-1", "coref", ":9: expected a link"),
        ("tem\t_\t_\t", "tem", ":10: the header declares 5 columns"),
        ("20-25", "10-15", ":15: sentence starts at 10"),
    ],
)
def test_invalid_input_error_names_the_line_and_the_fix(read_saved, old, new, message):
    with pytest.raises(UserError, match=message):
        read_saved(EXPORT.replace(old, new), "a.tsv")


RELATION_EXPORT = """#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Markable|kind
#T_RL=webanno.custom.Link|type|BT_webanno.custom.Markable


#Text=Rui lavou seu carro e o motor
1-1\t0-3\tRui\tperson\tcoref\t1-3[2_0]\t
1-2\t4-9\tlavou\t_\t_\t_\t
1-3\t10-13\tseu\tobject[1]|person[2]\tbridge\t1-6[3_1]\t
1-4\t14-19\tcarro\tobject[1]\t_\t_\t
1-5\t20-21\te\t_\t_\t_\t
1-6\t22-23\to\t*[3]\t_\t_\t
1-7\t24-29\tmotor\t*[3]\t_\t_\t
"""


@pytest.mark.parametrize(
    "content", [RELATION_EXPORT, RELATION_EXPORT.replace("Link", "Correferencia").replace("coref", "pronominal")]
)
def test_identity_relations_link_spans(read_saved, get_chains, caplog, content):
    [document] = read_saved(content, "a.tsv")
    assert get_chains(document) == [["Rui", "seu"], ["o motor"], ["seu carro"]]
    assert document.entities[0].mentions[0].attributes == {"etype": "person"}
    assert "not bridge relations" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("coref", "owns", "layer 'Link' appears to contain coreference"), ("[2_0]", "[9_0]", "a relation refers to 9")],
)
def test_unread_layers_and_dangling_relations_are_named_in_an_error(read_saved, old, new, message):
    with pytest.raises(UserError, match=message):
        read_saved(RELATION_EXPORT.replace(old, new), "a.tsv")


@pytest.mark.parametrize(
    ("row", "offset", "index", "deps"),
    [("2-1", 20, 5, "1:nsubj"), ("2-1", 25, 6, "2:nsubj"), ("2-3", 31, 9, "4:nsubj")],
)
def test_a_zero_width_mention_is_an_empty_node(read_saved, get_chains, row, offset, index, deps):
    [line] = [line for line in EXPORT.splitlines() if line.startswith(f"{row}\t")]
    [document] = read_saved(EXPORT.replace(line, f"{line}\n{row}.1\t{offset}-{offset}\t\t*->1-2\t*[1]\t"), "a.tsv")
    assert get_chains(document) == [["Ana_B", "_"], ["um cão", "ele"]]
    assert [(position, word.deps) for position, word in enumerate(document.words) if word.empty] == [(index, deps)]


def test_zero_mentions_round_trip_with_their_verbs(build_document, round_trip):
    document = build_document("Rui veio", "∅ Disse que ∅ ficava", entities=[[(0, 1), (2, 3)], [(5, 6)]])
    [restored], omitted = round_trip([document], "tsv")
    assert (restored.entities, omitted) == (document.entities, {})
    assert [word.deps for word in restored.words] == [word.deps for word in document.words]


@pytest.mark.parametrize("version", ["3", "3.0", "3.1"])
def test_old_versions_have_java_escapes(read_saved, version):
    content = EXPORT.replace("3.3", version).replace("=😊", "=\\uD83D\\uDE0A").replace("=um cão", "=um c\\u00E3o")
    assert read_saved(content, "a.tsv") == read_saved(EXPORT, "a.tsv")


def test_text_outside_sentences_is_counted_as_omitted(build_document, round_trip):
    document = build_document("Sim", "Não")
    document.text, document.words[0].offsets, document.words[1].offsets = "# Sim\n\nNão\n---", (2, 5), (7, 10)
    assert round_trip([document], "tsv")[1] == {"markup or code blocks between sentences": 2}


def test_corrupted_file_yields_a_one_line_error_or_valid_documents(check_corruptions):
    check_corruptions(RELATION_EXPORT, "a.tsv")
