import errno
import sys
from contextlib import closing

import pytest

from augment.translators import process
from augment.translators.process import SegmentFilter
from xlembed.common.errors import UserError


def filter_segments(child, segments):
    child.send(segments)
    return child.receive(len(segments))


def test_one_child_handles_batches_larger_than_its_pipes():
    with closing(SegmentFilter("cat", ["cat"])) as child:
        for batch in (["á" * 1000] * 2000, ["", "b"]):
            assert filter_segments(child, batch) == batch


def test_a_buffered_response_is_flushed():
    with closing(SegmentFilter("tr", ["tr", "x", "y"])) as child:
        assert [filter_segments(child, ["x1"]), filter_segments(child, ["x2", "x3"])] == [["y1"], ["y2", "y3"]]


def test_a_child_that_exits_is_an_error_with_its_last_stderr_line():
    child = SegmentFilter("Apertium", ["sh", "-c", "echo out of memory >&2"])
    with closing(child), pytest.raises(UserError, match=r"Apertium exited .*out of memory"):
        filter_segments(child, ["a"])


def test_a_child_that_drops_a_sentence_is_an_error():
    child = SegmentFilter("Apertium", ["sh", "-c", "dd bs=1 count=2 of=/dev/null; cat"])
    with closing(child), pytest.raises(UserError, match="lost a sentence"):
        filter_segments(child, ["a", "b"])


def test_a_child_that_never_responds_times_out(monkeypatch):
    monkeypatch.setattr(process, "RESPONSE_TIMEOUT_SECONDS", 0.1)
    with closing(SegmentFilter("Apertium", ["sleep", "60"])) as child, pytest.raises(UserError, match="timed out"):
        filter_segments(child, ["a"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux resizes pipes")
def test_pipes_keep_their_default_size_when_the_quota_is_exhausted(monkeypatch):
    def refuse_resize(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr("fcntl.fcntl", refuse_resize)
    segments = ["á" * 1000] * 200
    with closing(SegmentFilter("cat", ["cat"])) as child:
        assert filter_segments(child, segments) == segments
