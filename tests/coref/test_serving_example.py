"""The WSGI application in the manual."""

import io
import re
from pathlib import Path

import pytest

from coref import Resolver

PAGE = Path(__file__).parents[2] / "docs" / "integrations.md"
ENGLISH = b"Maria did not want to sell her father's house, because she still likes to spend the weekends there."


@pytest.fixture
def post_text(resolver, monkeypatch):
    monkeypatch.setattr(Resolver, "load", lambda device: resolver)
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    exec(next(block for block in blocks if "def application" in block), namespace := {})

    def send_request(body):
        statuses, environ = [], {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        response = b"".join(namespace["application"](environ, lambda status, headers: statuses.append(status)))
        return statuses[0], response.decode()

    return send_request


def test_the_response_is_the_resolved_text(post_text):
    assert post_text("Vi a Maria. Ela não saiu.".encode()) == ("200 OK", "Vi a Maria. Maria não saiu.")


@pytest.mark.parametrize(("body", "cause"), [(ENGLISH, "English"), (b"n\xe3o", "utf-8")])
def test_an_invalid_text_is_a_bad_request(post_text, body, cause):
    status, response = post_text(body)
    assert status == "400 Bad Request" and cause in response
