"""The language of each document: the caller's, checked against the text, or else the detected one."""

from pathlib import Path

from coref.corpus.document import Document
from coref.text import detection
from coref.text.language import Language, get_language_name, parse_language_code
from xlembed.common.errors import UserError
from xlembed.common.files import PathName
lazy from coref.inference.predictor import Predictor


def is_language_file(lang: PathName) -> bool:
    """Return whether `lang` is the path of a language file, and not a language code."""
    return Path(lang).suffix.lower() == ".toml"


def get_document_text(document: Document) -> str:
    """Return the raw text of `document`, or else its words separated by spaces."""
    if document.text is not None:
        return document.text
    return " ".join(word.form for word in document.words if not word.empty)


class LanguageSelector:
    """Selects one of the languages of `predictor` for each text.

    `lang`, a code or a language file, fixes the language; the constructor raises `UserError` if the model does not
    support it. Without `check_language`, no text is refused.
    """

    def __init__(self, predictor: Predictor, lang: PathName | None, check_language: bool = True) -> None:
        self._predictor, self._check_language = predictor, check_language
        self.fixed_language = None if lang is None else self._load_language(lang)

    def select_language(self, text: str, location: PathName | None = None) -> Language:
        """Return the language of `text`. Raises `UserError`, prefixed with `location`, if it is clearly a wrong one."""
        if self.fixed_language is None:
            return self._predictor.get_language(self._detect_code(text, location))
        if self._check_language:
            detection.check_language(text, self.fixed_language.code, location)
        return self.fixed_language

    def _load_language(self, lang: PathName) -> Language:
        try:
            code = Path(lang).stem if is_language_file(lang) else parse_language_code(str(lang))
        except UserError:
            code = None
        if code not in self._predictor.languages:
            raise UserError(f"the model does not support the language {str(lang)!r}; {self._describe_languages()}")
        return self._predictor.get_language(lang)

    def _detect_code(self, text: str, location: PathName | None) -> str:
        codes, default_code = self._predictor.languages, self._predictor.default_language
        if default_code and not detection.is_detectable(default_code):
            return default_code  # the classifier would assign its texts to a related language
        code = detection.detect_language(text, codes)
        if code is not None and code in codes:
            return code
        if code is not None and self._check_language and all(map(detection.is_detectable, codes)):
            problem = f"the text is in {get_language_name(code)} ({code}), which the model does not support"
            raise UserError(f"{problem}; {self._describe_languages()}", location)
        return default_code or detection.guess_language(text, codes)

    def _describe_languages(self) -> str:
        return f"it supports {', '.join(self._predictor.languages)}"
