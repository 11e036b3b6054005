from coref.corpus.view import Span
from coref.inference.annotation import annotate_detected_mentions
from coref.models.base import MASKED_SCORE as MASKED
from coref.models.decoder import Decoder, Member, Thresholds


def decode_rows(decoder, **thresholds):
    return [[member.row for member in entity] for entity in decoder.decode_entities(Thresholds(**thresholds))]


def test_links_to_one_entity_are_summed_when_pooled(make_scores):
    scores = make_scores([[0, MASKED], [0, MASKED, 9], [0.5, MASKED, 0, 0]])
    assert decode_rows(Decoder(scores, pooled=True)) == [[0, 1, 2]]
    assert decode_rows(Decoder(scores, pooled=False)) == [[0, 1], [2]]


def test_thresholds_favour_links_and_unlinked_candidates_are_dropped(make_scores):
    rows = [[0, MASKED], [0, MASKED, -1]]
    decoder = Decoder(make_scores(rows, keep_singletons=False), pooled=True)
    assert decode_rows(decoder) == []
    assert decode_rows(decoder, link=1.5) == [[0, 1]]
    assert decode_rows(Decoder(make_scores(rows), pooled=True), lone=2) == [[0, 1]]


def test_detected_mentions_never_cross_or_repeat(make_view):
    spans = [Span(0, 3, 1), Span(2, 5, 3), Span(0, 3, 1), Span(0, 3, 1), Span(5, 6, 5)]
    entities = [[Member(0, 0.9), Member(1, 0.8)], [Member(2, 0.5), Member(3, 0.4), Member(4, 0.9)]]
    document = annotate_detected_mentions(make_view("um dois três quatro cinco seis"), entities, spans)
    boundaries = [[(mention.start, mention.end) for mention in entity.mentions] for entity in document.entities]
    assert boundaries == [[(0, 3), (3, 4)], [(1, 2), (5, 6)]]
