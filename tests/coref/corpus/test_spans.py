from itertools import combinations

import pytest

from coref.corpus.document import Mention
from coref.corpus.formats import conll_writer, corefud
from coref.corpus.spans import group_overlapping_mentions, select_representable_mentions


@pytest.mark.parametrize("is_representable", [corefud.is_representable, conll_writer._is_representable])
def test_selected_mentions_are_representable_including_the_nested_shortcut(is_representable):
    mentions = [Mention(start, end) for start, end in combinations(range(6), 2)]
    for size in (2, 3, 4):
        for subset in combinations(mentions, size):
            for group in group_overlapping_mentions(subset):
                assert is_representable(select_representable_mentions(group, is_representable)), group
