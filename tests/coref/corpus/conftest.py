import random

import pytest

from coref.corpus.document import Document, Entity, Mention, MultiwordToken, Sentence, Word
from coref.corpus.formats import read_corpus, write_corpus
from coref.corpus.formats.registry import serialize_corpus
from coref.corpus.spans import create_mention, sort_entities
from xlembed.common.errors import UserError

SPECIAL_FORMS = [
    "#",
    "_",
    "(",
    ")",
    "|",
    "-",
    "<b>",
    "=1+1",
    "[[",
    "10 000",
    "(1)",
    "a\\b",
    "->",
    "*",
    "😊",
    "é",
    "%2D",
    '"',
]


@pytest.fixture
def read_saved(tmp_path):
    """A function that saves `text` as the file `name` and returns its documents."""

    def read_saved(text, name, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(read_corpus(tmp_path / name, **options))

    return read_saved


@pytest.fixture
def round_trip(tmp_path):
    """A function that writes `documents` with `suffix`, and returns the reread documents and the omission counts."""

    def round_trip(documents, suffix, **options):
        omitted = write_corpus(documents, tmp_path / f"round-trip.{suffix}")
        return list(read_corpus(tmp_path / f"round-trip.{suffix}", **options)), omitted

    return round_trip


@pytest.fixture
def build_document():
    """A function that builds a document from space-separated `sentences` (∅ is a dropped subject) and entity spans."""

    def build_document(*sentences, entities=(), id="d"):
        document = Document(id)
        for sentence in sentences:
            start, overt_count = len(document.words), 0
            for form in sentence.split():
                overt_count += form != "∅"
                document.words.append(
                    Word("_", deps=f"{overt_count + 1}:nsubj", empty=True) if form == "∅" else Word(form)
                )
            document.sentences.append(Sentence(start, len(document.words)))
        document.entities = [
            Entity(f"e{number}", [Mention(*span) for span in spans]) for number, spans in enumerate(entities, 1)
        ]
        return document

    return build_document


@pytest.fixture
def get_chains():
    """A function that returns the sorted entities of `document`, each as the texts of its mentions."""

    def get_chains(document):
        return sorted(
            [" ".join(document.words[index].form for index in mention.indices) for mention in entity.mentions]
            for entity in document.entities
        )

    return get_chains


@pytest.fixture
def generate_document():
    """A function that generates a seeded document; `all_features` adds zeros, gaps, heads, tokens and confidences."""

    def generate_document(seed, all_features):
        rng = random.Random(seed)
        document = Document(f"doc {seed}", style=rng.choice(["conllu", "conll", "mine"]))
        entities = [Entity(f"e{seed}.{number}") for number in range(rng.randint(1, 4))]
        for number in range(rng.randint(1, 4)):
            start = len(document.words)
            for _ in range(rng.randint(1, 8)):
                if all_features and rng.random() < 0.15:
                    document.words.append(Word("_", deps="1:nsubj", empty=True))
                document.words.append(Word(rng.choice([*SPECIAL_FORMS, "casa", "7"])))
            end = len(document.words)
            sentence = Sentence(start, end, f"s{seed}.{number}", "text", incomplete=rng.random() < 0.3)
            if all_features and end - start > 1 and not document.words[end - 2].empty:
                sentence.tokens.append(MultiwordToken("del", end - 2, end))
            document.sentences.append(sentence)
            for first, last in {tuple(sorted(rng.choices(range(start, end), k=2))) for _ in range(rng.randint(0, 5))}:
                inner = [index for index in range(first + 1, last) if not all_features or rng.random() < 0.85]
                mention = create_mention(sorted({first, *inner, last}))
                if all_features:
                    mention.head = rng.choice(mention.indices)
                    mention.confidence = rng.choice([None, 0.25, 1.0, 0.000012])
                    mention.attributes = rng.choice([{}, {"other": "a:b,c"}])
                rng.choice(entities).mentions.append(mention)
        document.entities = sort_entities(entities)
        return document

    return generate_document


@pytest.fixture
def check_corruptions(tmp_path):
    """A function that asserts that seeded corruptions of `text` give a one-line error or writable documents."""
    fragments = [*'()[]|-_,"{}\t\n 019', "", "null", "-1", "[]", "{}", "99"]

    def check_corruptions(text, name):
        rng, path, rejected_count = random.Random(0), tmp_path / name, 0
        for _ in range(150):
            index = rng.randrange(len(text))
            path.write_text(text[:index] + rng.choice(fragments) + text[index + rng.randrange(4) :], encoding="utf-8")
            try:
                documents = list(read_corpus(path, language="pt"))
            except UserError as error:
                assert str(error).startswith(f"{path}:") and "\n" not in str(error)
                rejected_count += 1
            else:
                assert all("".join(serialize_corpus(documents, format, "out")) for format in ("conllu", "jsonl"))
        assert 0 < rejected_count < 150

    return check_corruptions
