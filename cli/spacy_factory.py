"""The entry point that registers the `xlcoref` spaCy factory.

spaCy imports it for every pipeline, so it must not import `coref`, which a user's own `coref.py` may shadow.
"""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc

_MULTILINGUAL_CODES = ("xx", "mul")


@Language.factory(
    "xlcoref",
    default_config={
        "model": None,
        "device": None,
        "lang": None,
        "check_language": True,
        "span_cluster_prefix": "coref_clusters",
        "confidence": None,
        "annotate": False,
        "subjects": False,
        "descriptions": False,
    },
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    device: str | None,
    lang: str | None,
    check_language: bool,
    span_cluster_prefix: str,
    confidence: float | None,
    annotate: bool,
    subjects: bool,
    descriptions: bool,
) -> Callable[[Doc], Doc]:
    """Return the component for `nlp`, whose language is the default for `lang`; a multilingual one detects it.

    `model` and `device` are parameters of `Resolver.load`, `check_language` of `Resolver.__call__`, and those from
    `confidence` on of `Result.resolved`. None selects a default. Raises `UserError` for an invalid value.
    """
    from coref.resolver import DEFAULT_MODEL, Resolver
    from coref.rewrite.edits import DEFAULT_CONFIDENCE, Options
    from coref.spacy_component import CoreferenceComponent

    rewriting = Options(DEFAULT_CONFIDENCE if confidence is None else confidence, annotate, subjects, descriptions)
    resolver = Resolver.load(model or DEFAULT_MODEL, device=device)
    if lang is None and nlp.lang not in _MULTILINGUAL_CODES:
        lang = nlp.lang
    return CoreferenceComponent(resolver, lang, check_language, span_cluster_prefix, rewriting)
