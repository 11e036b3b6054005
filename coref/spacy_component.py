"""The spaCy component that `nlp.add_pipe("xlcoref")` creates."""

from dataclasses import asdict

from spacy.tokens import Doc

from coref.inference.language_selection import LanguageSelector
from coref.inference.result import Result
from coref.resolver import Resolver
from coref.rewrite.edits import Options, validate_options
from xlembed.common.errors import UserError


class CoreferenceComponent:
    """Stores each entity's mentions in `doc.spans["coref_clusters_N"]`, and the resolved text in `doc._.resolved`."""

    def __init__(
        self, resolver: Resolver, lang: str | None, check_language: bool, span_cluster_prefix: str, rewriting: Options
    ) -> None:
        self.resolver, self.span_cluster_prefix, self.rewriting = resolver, span_cluster_prefix, rewriting
        self.lang, self.check_language = lang, check_language
        LanguageSelector(resolver.predictor, lang)  # refuses an unsupported language before the first document
        if not Doc.has_extension("resolved"):
            Doc.set_extension("resolved", default=None)

    def __call__(self, doc: Doc) -> Doc:
        result = self.resolver(doc.text, self.lang, check_language=self.check_language)
        for key in [key for key in doc.spans if key.rpartition("_")[0] == self.span_cluster_prefix]:
            del doc.spans[key]
        cluster_count = 0
        for entity in result.entities:
            overt_mentions = (mention for mention in entity.mentions if mention.text)
            spans = (doc.char_span(mention.start, mention.end, alignment_mode="expand") for mention in overt_mentions)
            unique_spans = {(span.start, span.end): span for span in spans if span is not None}
            if len(unique_spans) > 1:
                cluster_count += 1
                doc.spans[f"{self.span_cluster_prefix}_{cluster_count}"] = list(unique_spans.values())
        doc._.resolved = self._get_resolved_text(result)
        return doc

    def _get_resolved_text(self, result: Result) -> str | None:
        """Return None for a language with no rewriting rules, whose entities are still useful."""
        try:
            validate_options(self.rewriting, result.language)
        except UserError:
            return None
        return result.resolved(**asdict(self.rewriting))
