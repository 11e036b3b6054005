import math

import pytest

from coref.models.base import MASKED_SCORE as MASKED
from coref.models.labels import Labels
from coref.training.losses import compute_marginal_loss, compute_ranking_loss


def test_the_ranking_loss_gives_each_kind_of_error_its_cost(make_view, make_scores):
    labels = Labels.from_view(make_view("a b c d", [(0, 1), (2, 3), (3, 4)], [(1, 2)]))
    false_link, false_new, wrong_link = [0, MASKED, 1], [2, MASKED, 0, -9], [-9, MASKED, 0, 3, 0]
    scores = make_scores([[0, MASKED], false_link, false_new, wrong_link], [0, 1, 0, 0])
    assert compute_ranking_loss(scores, labels).item() == pytest.approx(0.4 * 2 + 0.8 * 3 + 1 * 4)


def test_the_marginal_loss_sums_over_gold_antecedents_and_sends_singletons_to_their_dummy(make_view, make_scores):
    labels = Labels.from_view(make_view("a b c d", [(0, 1), (1, 2), (2, 3)], [(3, 4)]))
    scores = make_scores([[0, MASKED], [0, MASKED, 0], [0, MASKED, 0, 0], [0, math.log(3)]], [0, 0, 0, 1])
    assert compute_marginal_loss(scores, labels).item() == pytest.approx(-math.log(1 / 2 * 2 / 3 * 3 / 4))


@pytest.mark.parametrize("entities", [[0, -1], [-1, 0]], ids=["anaphor", "antecedent"])
def test_an_unlabelled_span_in_an_incomplete_sentence_gives_no_loss(make_view, make_scores, entities):
    view, scores = make_view("a b", [(0, 1)]), make_scores([[0, MASKED], [0, MASKED, 0]], entities)
    assert compute_marginal_loss(scores, Labels.from_view(view)).item() == pytest.approx(math.log(2))
    view.document.sentences[0].incomplete = True
    assert compute_marginal_loss(scores, Labels.from_view(view)).item() == 0
