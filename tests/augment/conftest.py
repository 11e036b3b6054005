"""Documents from inline markup: `[1 el libro]` is a mention of entity 1, and `[1 ∅]` a zero on the next tagged verb."""

import re

import numpy as np
import pytest

from augment import Engine, Settings
from augment.translators.precomputed import PrecomputedTranslations
from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from xlembed.alignment import AlignedLanguage, Alignment
from xlembed.vectors import Vectors

TAGS = {
    "3s": {"upos": "VERB", "feats": "Mood=Ind|Number=Sing|Person=3|VerbForm=Fin"},
    "3p": {"upos": "VERB", "feats": "Mood=Ind|Number=Plur|Person=3|VerbForm=Fin"},
    "1s": {"upos": "VERB", "feats": "Mood=Ind|Number=Sing|Person=1|VerbForm=Fin"},
    "cop": {"upos": "AUX", "feats": "Mood=Ind|Number=Sing|Person=3|VerbForm=Fin"},
    "adp": {"upos": "ADP"},
    "det": {"upos": "DET"},
}
LEXICON = {"el": "o", "de": "de", "perro": "cão", "niña": "menina", "la": "a", "ve": "vê", "España": "Espanha"}


def parse_markup(*sentences, id="d"):
    document, entities, open_mentions = Document(id, style="conllu"), {}, []
    for text in sentences:
        start, zeros = len(document.words), []
        for token in re.findall(r"\[\d+|\]|[^\s\]]+", text):
            if token[0] == "[":
                open_mentions.append((f"e{token[1:]}", len(document.words)))
            elif token == "]":
                entity_id, first = open_mentions.pop()
                entities.setdefault(entity_id, Entity(entity_id)).mentions.append(Mention(first, len(document.words)))
            elif token == "∅":
                zeros.append(Word("_", empty=True))
                document.words.append(zeros[-1])
            else:
                form, _, tag = token.partition("§")
                document.words.append(Word(form, **TAGS.get(tag, {})))
                while zeros and tag:
                    zeros.pop().deps = f"{sum(not word.empty for word in document.words[start:])}:nsubj"
        document.sentences.append(Sentence(start, len(document.words), f"{id}-{len(document.sentences) + 1}"))
    document.entities = list(entities.values())
    return document


def render_markup(document):
    mentions = sorted(document.iter_mentions(), key=lambda pair: -pair[1].end)
    return " ".join(
        "".join(f"[{entity.id[1:]} " for entity, mention in mentions if mention.start == index)
        + ("∅" if word.empty else word.form)
        + "]" * sum(mention.end == index + 1 for _, mention in mentions)
        for index, word in enumerate(document.words)
    )


@pytest.fixture(scope="session")
def document():
    return parse_markup


@pytest.fixture(scope="session")
def to_markup():
    return render_markup


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Project a document, or one sentence of markup, onto precomputed translations."""
    path = tmp_path_factory.mktemp("translations") / "lines.txt"

    def project_source(source, *lines, languages=("es", "pt"), **settings):
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        with Engine(Settings(*languages, **settings), PrecomputedTranslations(path, len(lines))) as engine:
            (result,) = engine.translate([parse_markup(source) if isinstance(source, str) else source])
        return result

    return project_source


@pytest.fixture(scope="session")
def aligned(tmp_path_factory):
    """A directory of aligned vectors in which each word of `LEXICON` is nearest to its translation."""
    size = len(LEXICON)
    translations = ((np.arange(size)[:, None] + np.arange(3)) % size).astype(np.int32)
    matrix, scores = np.eye(size, dtype=np.float32), np.zeros((size, 3), np.float32)
    languages = [
        AlignedLanguage(language, Vectors(list(words), matrix), np.zeros(size, np.float32), translations, scores)
        for language, words in (("es", LEXICON), ("pt", LEXICON.values()))
    ]
    directory = tmp_path_factory.mktemp("vectors") / "aligned"
    Alignment(*languages, {}).save(directory)
    return str(directory)
