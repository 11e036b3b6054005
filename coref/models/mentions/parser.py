"""Candidate mentions from a spaCy dependency parse of a document's normalised words."""

from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

lazy import spacy
lazy from spacy.tokens import Doc, Token

from coref.corpus.document import Mention
from coref.corpus.view import Span, View
from coref.models.mentions.rule_mentions import ParseNode, find_candidate_spans
from xlembed.common.errors import UserError, require_extra

_REQUIRED_ATTRIBUTES = frozenset({"token.pos", "token.dep"})


def get_default_parser(language: str) -> str:
    """Return the name of the medium spaCy pipeline for the language code `language`."""
    return f"{language}_core_news_md"


def check_parser(name: str) -> None:
    """Raise `UserError` unless spaCy and the pipeline `name` are installed. Loads neither."""
    require_extra("spacy", "spacy")
    if not Path(name, "config.cfg").is_file() and not (name.isidentifier() and find_spec(name)):
        hint = f"python -m spacy download {name}" if name.isidentifier() else "pass the directory with config.cfg"
        raise UserError(f"found no spaCy pipeline {name}; name another with --parser, or: {hint}")


class Parser:
    """The spaCy pipeline `name`: a package or a directory. Raises `UserError` unless it parses `language`."""

    def __init__(self, name: str, language: str) -> None:
        check_parser(name)
        self.pipeline = _load_pipeline(name)
        if self.pipeline.lang != language:
            raise UserError(f"the spaCy pipeline {name} is for {self.pipeline.lang}; pass one for {language}")
        assigned = {*self.pipeline.get_pipe_meta(pipe).assigns for pipe in self.pipeline.pipe_names}
        if not assigned >= _REQUIRED_ATTRIBUTES:
            raise UserError(f"the spaCy pipeline {name} gives no tags or no dependency parse; pass one that does")
        self.package = f"{language}_{self.pipeline.meta['name']}"
        """The pipeline's package name."""

    def find_mentions(self, view: View) -> list[Mention]:
        """Return the candidate mentions of `view`, and one zero mention for each empty node."""
        sentences = [
            [view.words[index] for index in indices]
            for _, indices in groupby(range(len(view.words)), view.sentence.__getitem__)
        ]
        unparsed = (
            Doc(self.pipeline.vocab, words, sent_starts=[index == 0 for index in range(len(words))])
            for words in sentences
        )
        mentions, offset = [Mention(node, node + 1) for node in view.empty_node_heads], 0
        for parsed in self.pipeline.pipe(unparsed):
            named_entities = [range(entity.start, entity.end) for entity in parsed.ents]
            for span in find_candidate_spans(list(map(_convert_token, parsed)), named_entities, view.language.code):
                mentions.append(view.get_mention(Span(offset + span.start, offset + span.stop, offset + span.start)))
            offset += len(parsed)
        return mentions


@cache
def _load_pipeline(name: str) -> Any:
    try:
        return spacy.load(name, exclude=["lemmatizer"])
    except (OSError, ValueError, AttributeError) as error:
        raise UserError(f"cannot load the spaCy pipeline {name}: {str(error).splitlines()[0]}") from None


def _convert_token(token: Token) -> ParseNode:
    return ParseNode(
        token.pos_,
        token.dep_.partition(":")[0],
        range(token.left_edge.i, token.right_edge.i + 1),
        is_personal_or_relative=token.pos_ == "PRON" and bool({"Prs", "Rel"} & set(token.morph.get("PronType", []))),
        is_coordinated=token.dep_ == "conj" or any(child.dep_ == "conj" for child in token.children),
    )
