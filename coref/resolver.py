"""The public API for raw text. Its imports are lazy, so that `--help` can read `DEFAULT_MODEL`."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial
from typing import Self

lazy from coref.corpus.document import Document
lazy from coref.corpus.raw_text import read_raw
lazy from coref.inference.chat import Turn, add_speaker_entities, get_chat_text, is_chat, parse_turns, read_chat
lazy from coref.inference.language_selection import LanguageSelector, get_document_text
lazy from coref.inference.options import PredictionOptions
lazy from coref.inference.predictor import PredictionJob, Predictor
lazy from coref.inference.result import Result
lazy from coref.inference.threads import register_fork_handler
lazy from coref.models.settings import MentionSource
lazy from coref.text.language import Language
lazy from xlembed.common.files import PathName

DEFAULT_MODEL = "base"


class Resolver:
    """A coreference resolver: it groups the names, descriptions and pronouns of a text into entities."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    @classmethod
    def load(cls, model: PathName = DEFAULT_MODEL, *, device: str | None = None) -> Self:
        """Load `model`: `base`, `fast`, `accurate`, or a directory that `coref train` wrote.

        `device` is `cpu`, `cuda`, `cuda:N` or `mps`; by default, it is selected automatically. Raises `UserError` if
        the model is missing or corrupt, or the device is unavailable. A resolver on a CPU can be used after a `fork`.
        """
        register_fork_handler()
        return cls(Predictor.load(model, device))

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes of the languages that the model supports."""
        return tuple(self.predictor.languages)

    def __call__(
        self, text: str, lang: PathName | None = None, *, style: str | None = None, check_language: bool = True
    ) -> Result:
        """Resolve one `text`.

        Args:
            text: Raw text. All offsets in the result index it.
            lang: A language code or a language file; by default, the language is detected.
            style: The annotation style to predict; by default, the model's.
            check_language: Whether to refuse a text that is clearly not in `lang`, or in no language of the model.

        Raises:
            UserError: The model does not support `lang` or `style`, or the text is in the wrong language.
        """
        language = LanguageSelector(self.predictor, lang, check_language).select_language(_check_text(text))
        return self._predict_document(read_raw(text, language), language, style=style)

    def pipe(
        self,
        texts: Iterable[str],
        lang: PathName | None = None,
        *,
        style: str | None = None,
        check_language: bool = True,
    ) -> Iterator[Result]:
        """Yield the result for each of `texts`, in order. The other parameters and the errors are those of `__call__`.

        An iterator is consumed one text at a time. A collection is validated first, and then resolved in parallel.
        Raises `TypeError` if `texts` is a single string.
        """
        if isinstance(texts, str | bytes):
            raise TypeError(f"texts must be an iterable of str, not {type(texts).__name__}; use resolver(text) for one")
        selector = LanguageSelector(self.predictor, lang, check_language)
        get_options = cache(partial(self.predictor.resolve_options, style=style))
        pairs: Iterable[tuple[str, PredictionOptions]] = (
            (text, get_options(selector.select_language(_check_text(text), f"texts[{index}]")))
            for index, text in enumerate(texts)
        )
        if is_collection := isinstance(texts, Collection):
            pairs = list(pairs)
        jobs = ((read_raw(text, options.language), options) for text, options in pairs)
        return self.predict_all(jobs, read_ahead=is_collection)

    def chat(
        self,
        turns: Iterable[Turn],
        lang: PathName | None = None,
        *,
        style: str | None = None,
        check_language: bool = True,
    ) -> Result:
        """Resolve a conversation, whose text in the result has a `speaker: text` line for each of `turns`.

        The other parameters and the errors are those of `__call__`. A malformed turn also raises `UserError`.
        """
        pairs = parse_turns(turns)
        language = LanguageSelector(self.predictor, lang, check_language).select_language(get_chat_text(pairs))
        return self._predict_document(read_chat(pairs, language), language, style=style)

    def predict(
        self,
        document: Document,
        lang: PathName | None = None,
        *,
        mentions: MentionSource | None = None,
        style: str | None = None,
        heads_only: bool = False,
        check_language: bool = True,
    ) -> Result:
        """Resolve a tokenised `document`. The other parameters and the errors are those of `coref.batch.predict`."""
        language = LanguageSelector(self.predictor, lang, check_language).select_language(get_document_text(document))
        return self._predict_document(document, language, mentions, style, heads_only)

    def predict_all(self, jobs: Iterable[PredictionJob], *, read_ahead: bool = False) -> Iterator[Result]:
        """Yield the result for each (document, options) pair of `jobs`, in order. `read_ahead` allows prefetching."""
        for document, options in self.predictor.predict_all(jobs, read_ahead):
            labelled = add_speaker_entities(document, options.language) if is_chat(document) else document
            yield Result(labelled, options.language, self.predictor.tag)

    def _predict_document(
        self,
        document: Document,
        language: Language,
        mentions: MentionSource | None = None,
        style: str | None = None,
        heads_only: bool = False,
    ) -> Result:
        options = self.predictor.resolve_options(language, mentions, style, heads_only)
        return next(self.predict_all([(document, options)]))


def _check_text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}; use pipe() for many texts, chat() for turns")
    return text


def download(model: PathName = "accurate") -> None:
    """Download the encoder of `model` into the Hugging Face cache, so that the model works offline."""
    resolver = Resolver.load(model, device="cpu")
    resolver("Ana", resolver.languages[0])  # an encoder's weights are downloaded on first use
