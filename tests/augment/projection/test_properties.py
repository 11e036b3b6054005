"""For any translation, projection produces a well-formed corpus."""

import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from coref.corpus.formats import read_corpus, write_corpus

SPANISH = re.findall(r"\S+", 'el la lo su de a casa viaje Ana que él ella , . " llegó§3s comprar no y =1+1 <b> # ( |')
PORTUGUESE = re.findall(
    r"\S+", 'o a sua seu do na casa viagem Ana que ele dele , . " chegou viu-o comprar não <b> _ [['
)

entity = st.integers(1, 3)
phrases = st.recursive(
    st.sampled_from(SPANISH) | entity.map(lambda number: f"[{number} ∅] llegó§3s"),
    lambda inner: st.builds(
        lambda number, parts: f"[{number} {' '.join(parts)}]", entity, st.lists(inner, min_size=1, max_size=3)
    ),
    max_leaves=5,
)
sentences = st.lists(phrases, min_size=1, max_size=5).map(" ".join)
translations = st.lists(st.sampled_from(PORTUGUESE), max_size=14).map(" ".join)


def contains(outer, inner):
    return outer.start <= inner.start and inner.end <= outer.end


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    pairs=st.lists(st.tuples(sentences, translations), min_size=1, max_size=3),
    method=st.sampled_from(["auto", "auto", "links", "fuzzy"]),
    spell_out=st.sampled_from([0, 1]),
)
def test_no_spans_cross_and_no_entity_is_invented(project, document, tmp_path_factory, pairs, method, spell_out):
    source = document(*(sentence for sentence, _ in pairs))
    result = project(source, *(line for _, line in pairs), method=method, spell_out=spell_out)
    translated = result.document

    outcomes = [
        (mention in target.placements, mention in target.drop_reasons)
        for target in result.sentences
        for mention in target.source.mentions
    ]
    assert len(outcomes) == len(list(source.iter_mentions()))
    assert all(is_placed != is_dropped for is_placed, is_dropped in outcomes)
    kept = sorted(mention.entity.id for target in result.sentences for mention in target.placements)
    assert sorted(entity.id for entity, _ in translated.iter_mentions()) == kept

    mentions = [mention for _, mention in translated.iter_mentions()]
    for mention in mentions:
        assert mention.start <= mention.head < mention.end
        assert 0 <= mention.confidence <= 1
        assert any(contains(sentence, mention) for sentence in translated.sentences)
    for first, second in combinations(mentions, 2):
        assert (
            first.end <= second.start or second.end <= first.start or contains(first, second) != contains(second, first)
        )
    for target in result.sentences:
        assert [target.text[token.start : token.end] for token in target.tokens] == [t.form for t in target.tokens]
        assert [word for token in target.tokens for word in token.words] == target.words
        for (outer, outer_span), (inner, inner_span) in combinations(target.list_placements(), 2):
            assert not outer.contains(inner) or contains(outer_span, inner_span)

    if translated.words:
        path = tmp_path_factory.getbasetemp() / "projected.conllu"
        write_corpus([translated], path)
        (reloaded,) = read_corpus(path)
        assert sorted((e.id, m.start, m.end) for e, m in reloaded.iter_mentions()) == sorted(
            (e.id, m.start, m.end) for e, m in translated.iter_mentions()
        )
