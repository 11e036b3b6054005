import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from coref import Resolver
from coref.inference.threads import LONG_DOCUMENT_WORDS, map_in_threads


@pytest.fixture(autouse=True)
def two_threads():
    previous_count = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(previous_count)


def get_short_word_count(item):
    return 1


def test_items_run_two_at_a_time_with_one_intra_op_thread_each_and_keep_their_order():
    barrier = threading.Barrier(2, timeout=30)

    def get_thread_count(item):
        barrier.wait()
        return item, torch.get_num_threads()

    assert list(map_in_threads(get_thread_count, range(10), get_short_word_count)) == [(item, 1) for item in range(10)]
    with ThreadPoolExecutor(1) as later_pool:
        assert torch.get_num_threads() == later_pool.submit(torch.get_num_threads).result() == 2


def test_a_single_item_uses_every_intra_op_thread():
    assert list(map_in_threads(lambda _: torch.get_num_threads(), [0], get_short_word_count)) == [2]


def test_long_items_run_one_at_a_time():
    running = []

    def count_running(item):
        running.append(item)
        time.sleep(0.02)
        return len(running), running.clear()

    assert list(map_in_threads(count_running, range(4), lambda _: LONG_DOCUMENT_WORDS + 1)) == [(1, None)] * 4


def test_an_exception_follows_the_earlier_results_and_stops_the_prefetching():
    items = iter(range(100))
    results = map_in_threads(lambda item: 1 / (item - 1), items, get_short_word_count)
    assert next(results) == -1
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert len(list(items)) > 90


def test_a_list_of_texts_gives_the_results_of_separate_calls():
    resolver = Resolver.load()
    texts = [f"{name} comprou um carro. Ela adora dirigi-lo." for name in ("A Maria", "A Ana", "A Rita", "A Eva")] * 3
    expected = [resolver(text, "pt").resolved() for text in texts]
    assert [result.resolved() for result in resolver.pipe(texts, "pt")] == expected
