import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from coref import Resolver
from coref.corpus.document import Entity, Mention, Word
from coref.corpus.editing import replace_words
from coref.corpus.offsets import TextOffsets
from coref.corpus.raw_text import read_raw
from coref.corpus.spans import sort_entities
from coref.corpus.tags import WordTags
from coref.corpus.zeros import find_sentence
from coref.inference.options import PredictionOptions
from coref.inference.result import Result
from coref.text.language import load_language, normalise_case

TAG_VALUES = {
    "gender": "Masc|Fem",
    "number": "Sing|Plur",
    "person": "[123]",
    "verb_form": "Fin|Inf|Ger|Part",
    "mood": "Ind|Sub|Imp",
    "tense": "Pres",
    "deprel": "[a-z]+",
}
LEXICONS = {
    code: {word: tags for tags, words in table.items() for word in words.split()}
    for code, table in tomllib.loads((Path(__file__).parent / "fixtures" / "tags.toml").read_text("utf-8")).items()
}
MARKUP = re.compile(
    r"\{(?P<entity>\d+)(?:@(?P<confidence>[\d.]+))? |(?P<end>\})|∅|‹(?P<tags>[^›]+)›|(?P<text>[^{}∅‹]+)"
)


def parse_tags(description):
    """Parse `PRON Prs 3 Masc Sing obj 0.9`: a part of speech, then any feature values, relation and probability."""
    upos, *values = description.split()
    fields = {}
    for value in values:
        if "." in value:
            fields["upos_probability"] = float(value)
        elif upos in ("DET", "PRON") and value in ("Art", "Dem", "Ind", "Tot", "Prs", "Rel"):
            fields["pron_type"] = value
        else:
            fields[next(name for name, pattern in TAG_VALUES.items() if re.fullmatch(pattern, value))] = value
    return WordTags(upos, **fields)


def tag_document(document, language):
    """Return a copy of `document` with the tags of fixtures/tags.toml. A contraction starts with a preposition."""
    lexicon = LEXICONS.get(language.code, {})
    words = []
    for word in document.words:
        if word.form[0].isupper() or word.form[0] in "`[":
            default = "PROPN"
        else:
            default = "NUM" if word.form[0].isdigit() else "X" if word.form[0].isalpha() else "PUNCT"
        words.append(replace(word, tags=parse_tags(lexicon.get(normalise_case(word.form), default))))
    for token in (token for sentence in document.sentences for token in sentence.tokens):
        if normalise_case(token.form) in language.contractions:
            words[token.start].tags = WordTags("ADP")
    return replace(document, words=words)


def parse_markup(markup):
    """Return the text, the `(entity, confidence, start, end)` of each mention, and explicit tags by end offset."""
    text, mentions, open_mentions, explicit_tags = "", [], [], {}
    for match in MARKUP.finditer(markup):
        if match["entity"]:
            open_mentions.append((match["entity"], float(match["confidence"] or 1), len(text)))
        elif match["end"]:
            mentions.append((*open_mentions.pop(), len(text)))
        elif match["tags"]:
            explicit_tags[len(text)] = parse_tags(match["tags"])
        text += match["text"] or ""
    return text, mentions, explicit_tags


def insert_empty_nodes(document, verb_offsets):
    offsets, replacements = TextOffsets.from_document(document), {}
    for offset in verb_offsets:
        verb = offsets.get_word_range(offset, offset + 1).start
        number = verb - find_sentence(document, verb).start + 1
        replacements[verb] = [Word("_", deps=f"{number}:nsubj", empty=True), document.words[verb]]
    return replace_words(document, replacements)


@pytest.fixture(scope="session")
def marked():
    """Return a function that builds a tagged `Result` from `{1 A Maria} saiu. {1@0.4 Ela} {1 ∅}voltou.`

    Braces hold an entity number, an optional link probability and the mention's words. `a‹ADP›` sets a word's tags;
    other words have those of `tag_document`, except that an article which is a mention by itself is a pronoun.
    """

    def build_result(markup, lang="pt"):
        language = load_language(lang)
        text, mentions, explicit_tags = parse_markup(markup)
        document = tag_document(read_raw(text, language), language)
        document = insert_empty_nodes(document, [start for *_, start, end in mentions if start == end])
        offsets, entities = TextOffsets.from_document(document), {}
        for entity, confidence, start, end in mentions:
            if start == end:
                indices = range(node := offsets.offsets.index((start, start)), node + 1)
            else:
                indices = offsets.get_word_range(start, end)
                word = document.words[indices.start]
                if len(indices) == 1 and word.tags.pron_type == "Art":
                    word.tags = word.tags._replace(upos="PRON", pron_type="Prs", person="3")
            mention = Mention(indices.start, indices.stop, confidence=confidence)
            entities.setdefault(entity, Entity(f"e{entity}")).mentions.append(mention)
        for end, tags in explicit_tags.items():
            document.words[offsets.get_word_range(end - 1, end)[-1]].tags = tags
        document.entities = sort_entities(entities.values())
        return Result(document, language)

    return build_result


class StubPredictor:
    """A predictor for which `Maria`, `ela` and `seu` are one entity, and the only tagged words."""

    languages = ("pt", "es")
    default_language = None
    has_tagger = True

    get_language = staticmethod(load_language)
    tag = staticmethod(tag_document)

    def resolve_options(self, language, mentions=None, style=None, heads_only=False):
        return PredictionOptions(language, mentions or "predicted", style or "conllu", heads_only)

    def predict_all(self, jobs, read_ahead=False):
        return ((self.predict(document, options), options) for document, options in jobs)

    def predict(self, document, options):
        indices = [index for index, word in enumerate(document.words) if word.form.lower() in ("maria", "ela", "seu")]
        mentions = [Mention(index, index + 1, index, confidence=0.9) for index in indices]
        tagged = self.tag(document, options.language).words
        words = [tagged[index] if index in indices else word for index, word in enumerate(document.words)]
        return replace(document, words=words, entities=sort_entities([Entity("e1", mentions)]))


@pytest.fixture
def resolver():
    return Resolver(StubPredictor())
