import torch

from coref.corpus.view import Span
from coref.models.example import ModelInput, Spans
from coref.models.modules.antecedents import select_antecedents
from coref.models.modules.pair_features import PairFeatures, bucket_distances
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings


def test_distances_fall_in_clark_and_mannings_buckets():
    expected = {0: 0, 1: 1, 4: 4, 5: 5, 7: 5, 8: 6, 15: 6, 16: 7, 63: 8, 64: 9, 9999: 9}
    assert bucket_distances(torch.tensor(list(expected))).tolist() == list(expected.values())


def test_a_head_match_is_an_antecedent_however_far_outside_the_window(make_view):
    view = make_view(" ".join(["Ana", *(f"x{index}" for index in range(600)), "Ana"]))
    spans = Spans.from_spans([Span(index, index + 1, index) for index in range(602)])
    features = PairFeatures(PackedBatch([ModelInput(view)], [0], torch.device("cpu")), spans, [], extra=False)
    settings = NetworkSettings(antecedents=2, window=5, namesakes=1)
    *_, (_, antecedents, _) = select_antecedents(
        features, lambda rows, candidates: candidates - rows[:, None], settings
    )
    assert antecedents[-1].tolist() == [0, 600, 599]
