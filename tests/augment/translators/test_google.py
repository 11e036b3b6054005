"""Against a mock transport; nothing here reaches the network."""

import json

import pytest

from augment.engine import resolve_direction
from augment.translators import google
from augment.translators.google import MAX_REQUEST_CHARACTERS, Google
from xlembed.common.errors import UserError

pytest.importorskip("googletrans", reason="needs the google extra")
httpx = pytest.importorskip("httpx")


def build_body(text, translate=str.upper):
    """Return the service's JSON for `text`: a segment per sentence with its source, then a transliteration."""
    segments = [[translate(line), line, None, None, 10] for line in text.splitlines(keepends=True)]
    return json.dumps([[*segments, [None, None, None, "transliteration"]], None, "es", None, None, None, 1, []])


def respond_in_full(text):
    return httpx.Response(200, text=build_body(text))


@pytest.fixture
def delays(monkeypatch):
    recorded = []
    monkeypatch.setattr(google.time, "sleep", recorded.append)
    return recorded


@pytest.fixture
def translate_texts(delays):
    def translate_texts(texts, *handlers, target="pt"):
        """Translate `texts`. Request n is served by `handlers[n]`, and any further requests by the last one."""
        requests = []

        def handle_request(request):
            requests.append(request.url.params)
            return handlers[min(len(requests), len(handlers)) - 1](request.url.params["q"])

        translations = {
            **batch
            for batch in Google(resolve_direction("es", target), httpx.MockTransport(handle_request)).translate(texts)
        }
        return [translations[text].text for text in texts], requests

    return translate_texts


def test_sentences_share_requests_within_the_limit(translate_texts):
    texts = [f"frase número {number} " * 5 + "." for number in range(100)]
    translations, requests = translate_texts(texts, respond_in_full)
    assert translations == [text.upper() for text in texts]
    assert len(requests) < 10
    assert max(len(request["q"]) for request in requests) <= MAX_REQUEST_CHARACTERS


def test_a_sentence_over_the_limit_is_split(translate_texts):
    text = "una frase larga, " * 400 + "fin"
    translations, requests = translate_texts(["antes", text, "después"], respond_in_full)
    assert translations == ["ANTES", text.upper(), "DESPUÉS"]
    assert max(len(request["q"]) for request in requests) <= MAX_REQUEST_CHARACTERS


@pytest.mark.parametrize("target", ["pt", "pt-BR", "pt_BR", "por"])
def test_each_tag_for_portuguese_is_sent_as_pt(translate_texts, target):
    assert translate_texts(["hola"], respond_in_full, target=target)[1][0]["tl"] == "pt"


def test_url_syntax_is_sent_as_text(translate_texts):
    texts = ["# _ ( | <b> =1+1 [[ &tl=en", "a\nb"]
    assert translate_texts(texts, respond_in_full)[0] == ["# _ ( | <B> =1+1 [[ &TL=EN", "A B"]


def refuse_connection(_):
    raise httpx.ConnectError("refused")


@pytest.mark.parametrize(
    "failure",
    [
        lambda _: httpx.Response(429, text="<html>Sorry...</html>"),
        lambda _: httpx.Response(302, headers={"location": "/sorry"}),
        lambda _: httpx.Response(200, text="<html>Sorry...</html>"),
        lambda text: httpx.Response(200, text=build_body(text)[:20]),
        lambda _: httpx.Response(204),
        lambda text: httpx.Response(203, text=build_body(text)),
        refuse_connection,
    ],
)
def test_a_failed_request_is_retried_with_exponential_backoff(translate_texts, delays, failure):
    assert translate_texts(["hola"], failure, failure, failure, respond_in_full)[0] == ["HOLA"]
    assert delays == [1, 2, 4]


@pytest.mark.parametrize(("status", "reason"), [(429, "Too Many Requests"), (204, "No Content")])
def test_exhausted_retries_stop_the_run(translate_texts, status, reason):
    with pytest.raises(UserError, match=f"{status} {reason}; run again later"):
        translate_texts(["hola"], lambda _: httpx.Response(status))


def test_a_supported_region_is_sent_and_is_part_of_the_cache_key(translate_texts):
    assert translate_texts(["hola"], respond_in_full, target="zh-TW")[1][0]["tl"] == "zh-tw"
    assert len({Google(resolve_direction("es", target)).version for target in ("zh-TW", "zh-CN")}) == 2


@pytest.mark.parametrize(("target", "warning_count"), [("pt", 0), ("pt-BR", 0), ("pt-PT", 1)])
def test_an_unsupported_region_is_reported(caplog, target, warning_count):
    Google(resolve_direction("es", target))
    assert caplog.text.count("no variant for pt-") == warning_count


def test_a_truncated_response_is_retried_in_halves(translate_texts):
    def respond_truncated(text):
        return httpx.Response(200, text=build_body(text[:-3]))

    assert translate_texts(["uno", "dos", "el final"], respond_truncated, respond_in_full)[0] == [
        "UNO",
        "DOS",
        "EL FINAL",
    ]


def test_a_sentence_that_the_service_rejects_fails_alone(translate_texts):
    assert translate_texts(
        ["uno", "mal", "dos"], lambda text: httpx.Response(400) if "mal" in text else respond_in_full(text)
    )[0] == [
        "UNO",
        "",
        "DOS",
    ]


def test_an_unchanged_response_is_a_failure(translate_texts):
    texts = ["el perro ve a la niña.", "la niña ve al perro en la calle."]
    assert translate_texts(texts, lambda text: httpx.Response(200, text=build_body(text, str)))[0] == ["", ""]
