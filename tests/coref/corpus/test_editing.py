"""Head finding, empty nodes, document edits and near-duplicate detection."""

from copy import deepcopy

import pytest

from coref.corpus.document import Mention, MultiwordToken, Word
from coref.corpus.editing import remove_empty_nodes, replace_words
from coref.corpus.formats import read_corpus
from coref.corpus.heads import find_head
from coref.corpus.overlap import NearDuplicate, find_near_duplicates
from coref.corpus.plain import remove_coreference, strip_annotations
from coref.corpus.preprocessing import preprocess_document, split_names, trim_punctuation
from coref.corpus.tags import WordTags
from coref.corpus.zeros import find_empty_node_head
from coref.metrics.retokenising import TextMismatchError, project_onto_tokens
from coref.text.language import load_language


def attach_parse(document, *heads):
    for word, head in zip([word for word in document.words if not word.empty], heads, strict=True):
        word.head, word.deprel = str(head), "dep"
    return document


def test_head_falls_back_from_annotation_to_parse_to_language_to_first_word(build_document):
    document, portuguese = build_document("∅ vi a casa azul"), load_language("pt")
    assert find_head(document, Mention(2, 5)) == 2
    assert find_head(document, Mention(2, 5), portuguese) == 3
    assert find_head(attach_parse(document, 0, 4, 4, 1), Mention(2, 5), portuguese) == 4
    assert find_head(document, Mention(2, 5, head=2), portuguese) == 2
    assert find_head(document, Mention(0, 1)) == 0


def test_cyclic_parse_yields_a_head(build_document):
    assert find_head(attach_parse(build_document("a b"), 2, 1), Mention(0, 2)) == 0


def test_empty_node_depends_on_its_verb(build_document):
    document = build_document("Ana veio", "e ∅ viu que ∅ chovia")
    assert [find_empty_node_head(document, document.sentences[1], index) for index in (3, 6, 2)] == [4, 7, None]


def test_plain_keeps_only_words_spacing_and_ids(data):
    document = next(read_corpus(data / "other-corpora/en_gum-corefud-dev.conllu"))
    before, stripped = deepcopy(document), strip_annotations(document)
    assert stripped.words == [Word(word.form, misc=word.misc) for word in stripped.words]
    assert [word.form for word in stripped.words] == [word.form for word in document.words if not word.empty]
    assert {word.misc for word in stripped.words} == {"_", "SpaceAfter=No"}
    assert [(item.id, item.comments) for item in stripped.sentences] == [(item.id, []) for item in document.sentences]
    assert (stripped.entities, document) == ([], before)


def test_remove_coreference_removes_entity_links(build_document):
    document = build_document("∅ Vem", entities=[[(0, 1)]])
    document.words[1].misc = "Bridge=e1<e2|SpaceAfter=No|SplitAnte=e1<e3,e2<e3"
    stripped = remove_coreference(document)
    assert (stripped.entities, stripped.words[1].misc, stripped.words[0].empty) == ([], "SpaceAfter=No", True)


def test_removing_and_adding_empty_nodes_keeps_the_other_mentions(build_document, get_chains):
    document = remove_empty_nodes(build_document("∅ Vi a ∅ casa", entities=[[(0, 1)], [(2, 5, 4)]]))
    assert document.entities[0].mentions == [Mention(1, 3, 2)]
    zero = Word("_", empty=True, deps="2:nsubj")
    edited = replace_words(document, {1: [zero, document.words[1]], 2: [document.words[2], zero]})
    assert (get_chains(edited), edited.entities[0].mentions[0].head) == ([["a casa"]], 3)


def test_edits_preserve_predicted_tags_and_reindex_antecedents(build_document):
    document = build_document("∅ Vi São_Paulo e ela", entities=[[(4, 5)]])
    document.words[2].tags = WordTags("PROPN")
    document.entities[0].mentions[0].antecedents = ((0, 0.25), (3, 0.75))
    edited = remove_empty_nodes(split_names(document))
    assert edited.entities[0].mentions[0].antecedents == ((3, 0.75),)
    assert [word.tags for word in remove_coreference(edited).words[1:3]] == [WordTags("PROPN")] * 2


def test_joined_names_are_split_with_labels_parses_and_tokens_reindexed(build_document, get_chains):
    document = build_document("O Instituto_de_Agronomia ∅ abriu de o", entities=[[(0, 2, 1)], [(2, 3)]])
    document.sentences[0].tokens.append(MultiwordToken("do", 4, 6))
    split = split_names(attach_parse(document, 2, 3, 0, 5, 3))
    assert get_chains(split) == [["O Instituto de Agronomia"], ["_"]]
    assert [word.head for word in split.words] == ["2", "5", "2", "2", "_", "0", "7", "5"]
    assert (find_empty_node_head(split, split.sentences[0], 4), split.sentences[0].tokens[0].start) == (5, 6)


def test_underscores_outside_names_are_preserved(build_document):
    document = build_document("_ __ _a a_ ana_b@c.pt http://a.pt/b_c [CLIENTE_1]")
    assert split_names(document) == document


def test_split_names_are_renumbered_in_conll_columns(read_saved, round_trip):
    documents = read_saved(
        "#begin document d\n0\tSão_Paulo\t\tprop\t-\t0\t(1)\n1\t.\t.\t.\t-\t_\t_\n#end document", "a.conll"
    )
    [restored], _ = round_trip(map(preprocess_document, documents), "conll")
    assert [word.columns[:2] for word in restored.words] == [("0", "São"), ("1", "Paulo"), ("2", ".")]
    assert restored.entities[0].mentions == [Mention(0, 2)]


def test_punctuation_is_trimmed_unless_that_would_empty_or_duplicate_a_mention(build_document, get_chains):
    spans = [[(0, 4), (1, 3)], [(4, 6)], [(6, 7)], [(7, 8)], [(7, 9)]]
    trimmed = trim_punctuation(build_document("« a casa , 10 % ... Ana !", entities=spans))
    assert get_chains(trimmed) == [["..."], ["10 %"], ["Ana"], ["Ana !"], ["a casa"]]


def test_labels_are_projected_onto_other_tokens_by_characters(build_document, get_chains):
    source = build_document(
        "O Sr . Silva gosta do mar", "∅ Vai ver-nos", entities=[[(0, 4), (7, 8)], [(6, 7)], [(9, 10)]]
    )
    moved = project_onto_tokens(build_document("O Sr. Silva gosta de o mar Vai ver -nos"), source)
    assert get_chains(moved) == [["O Sr. Silva", "_"], ["mar"], ["ver -nos"]]
    assert moved.words[find_empty_node_head(moved, moved.sentences[0], 7)].form == "Vai"
    with pytest.raises(TextMismatchError):
        project_onto_tokens(build_document("Outro texto , bem diferente"), source)


def test_near_duplicates_are_found_with_their_source(build_document):
    words = [f"w{number}" for number in range(40)]
    training = [
        build_document(" ".join(words[:10]), id="little"),
        build_document(" ".join(words[:30]), id="much"),
        build_document(id="empty"),
    ]
    others = [
        build_document(" ".join(words[20:]), id="new"),
        build_document(" ".join(words[:32]).upper(), id="copy"),
        build_document(id="none"),
    ]
    assert find_near_duplicates(training, others) == [NearDuplicate("copy", "much", 23 / 25)]


def test_the_two_near_duplicates_in_corref_pt_are_found(data):
    repeats = find_near_duplicates(*(read_corpus(data / f"corref-pt/{part}.conll") for part in ("train", "test")))
    assert [(repeat.id[:6], repeat.share > 0.8) for repeat in repeats] == [("D1_C13", True), ("D2_C12", True)]
