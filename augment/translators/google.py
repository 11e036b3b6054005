"""Google Translate through googletrans. This is the only translator that sends text over the network."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from importlib.metadata import version

lazy import googletrans
lazy import httpx

from augment.translators.base import Direction, Translation, warn_about_region
from augment.translators.segmentation import split_into_segments
from xlembed.common.errors import UserError, require_extra

logger = logging.getLogger(__name__)

MAX_REQUEST_CHARACTERS = 2000
"""Per request. The service accepts 15,000, but the text is in the URL, where an accented letter takes six."""
RETRY_DELAYS_SECONDS = (1, 2, 4, 8, 16, 32, 64)
TIMEOUT_SECONDS = 30
MIN_WORDS_TO_DETECT_COPY = 5
"""An unchanged response to a request with this many lower-case words is a failure."""
NON_RETRYABLE_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.CONTENT_TOO_LARGE, HTTPStatus.URI_TOO_LONG)


class Google:
    """Sends one request at a time, with one sentence per line, and checks that the response has every line."""

    def __init__(self, direction: Direction, transport: httpx.AsyncBaseTransport | None = None) -> None:
        require_extra("googletrans", "google")
        self._source, self._target, self._transport = direction.source.code, direction.target.code, transport
        if (regional_code := f"{self._target}-{direction.region}".lower()) in googletrans.LANGUAGES:
            self._target = regional_code
        elif regional_code != "pt-br":  # Google's `pt` is Brazilian
            warn_about_region(direction, "googletrans")
        for code in (self._source, self._target):
            if code not in googletrans.LANGUAGES:
                raise UserError(f"googletrans does not support the language {code}; choose another --translator")
        self.version = version("googletrans") + self._target.removeprefix(direction.target.code)  # with the region

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, Translation]]:
        for batch in _batch_texts(texts):
            lines = [" ".join(text.split()) for text in batch]
            if len(lines[0]) > MAX_REQUEST_CHARACTERS:
                segments = [
                    self._translate_lines([segment])[0]
                    for segment in split_into_segments(lines[0], lambda segment: len(segment) <= MAX_REQUEST_CHARACTERS)
                ]
                translations = [" ".join(segments) if all(segments) else ""]
            else:
                translations = self._translate_lines(lines)
            yield {text: Translation(translation) for text, translation in zip(batch, translations, strict=True)}

    def close(self) -> None:
        """Each request closes its own connection."""

    def _translate_lines(self, lines: Sequence[str]) -> list[str]:
        """Return a translation of each of `lines`. An incomplete response is retried in halves, down to one line."""
        translations = self._request_with_retries("\n".join(lines)).strip().split("\n")
        if len(translations) == len(lines) and all(translation.strip() for translation in translations):
            return [translation.strip() for translation in translations]
        if len(lines) == 1:
            return [""]
        middle = len(lines) // 2
        return self._translate_lines(lines[:middle]) + self._translate_lines(lines[middle:])

    def _request_with_retries(self, text: str) -> str:
        for delay in (*RETRY_DELAYS_SECONDS, None):
            try:
                return asyncio.run(self._request_translation(text))
            except httpx.HTTPStatusError as error:
                if error.response.status_code in NON_RETRYABLE_STATUSES:
                    return ""
                problem = f"returned {error.response.status_code} {error.response.reason_phrase}"
            except httpx.HTTPError as error:
                problem = f"is unreachable ({type(error).__name__})"
            except ValueError, LookupError, TypeError:  # what googletrans raises on a response that it cannot parse
                problem = "sent an invalid response"
            if delay is not None:
                logger.warning("Google Translate %s; retrying in %s s", problem, delay)
                time.sleep(delay)
        raise UserError(f"Google Translate {problem}; run again later to resume from the cache")

    async def _request_translation(self, text: str) -> str:
        """Return the translation of `text`, or an empty string if the response covers only part of it."""
        async with googletrans.Translator(raise_exception=True, timeout=httpx.Timeout(TIMEOUT_SECONDS)) as service:
            if self._transport:
                service.client = httpx.AsyncClient(transport=self._transport)
            service.client.event_hooks = {"response": [_raise_for_status]}
            response = await service.translate(text, src=self._source, dest=self._target)
        # Each segment of a response repeats the source text that it translates.
        echoed_source = "".join(segment[1] or "" for segment in response.extra_data["translation"] or ())
        is_complete = list(filter(str.isalnum, echoed_source)) == list(filter(str.isalnum, text))
        is_copy = response.text == text and sum(map(str.islower, text.split())) >= MIN_WORDS_TO_DETECT_COPY
        return str(response.text) if is_complete and not is_copy else ""


async def _raise_for_status(response: httpx.Response) -> None:
    """Raise `httpx.HTTPStatusError` unless the status is 200. For any other, googletrans raises a bare `Exception`."""
    if response.status_code != HTTPStatus.OK:
        raise httpx.HTTPStatusError(response.reason_phrase, request=response.request, response=response)


def _batch_texts(texts: Sequence[str]) -> Iterator[list[str]]:
    """Yield runs of `texts` of at most `MAX_REQUEST_CHARACTERS`. A longer text is a batch of its own."""
    batch: list[str] = []
    length = 0
    for text in texts:
        if batch and length + len(text) > MAX_REQUEST_CHARACTERS:
            yield batch
            batch, length = [], 0
        batch.append(text)
        length += len(text) + 1
    if batch:
        yield batch
