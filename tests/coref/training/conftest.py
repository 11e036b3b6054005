import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.formats import read_corpus, write_corpus
from coref.inference.predictor import Predictor
from coref.metrics.scoring import Settings, score
from coref.training.config import merge_tables
from coref.training.run import train
from xlembed.alignment import AlignedLanguage, Alignment
from xlembed.vectors import Vectors

PEOPLE = [("Ana", "Ela"), ("Marta", "Ela"), ("Rita", "Ela"), ("Rui", "Ele"), ("Pedro", "Ele"), ("Nuno", "Ele")]
THINGS = ["carro", "livro", "barco", "quadro", "piano", "jornal"]
VERBS = ["comprou", "vendeu", "Saiu", "Choveu"]
UPOS = {
    **dict.fromkeys(dict(PEOPLE), "PROPN"),
    **dict.fromkeys(THINGS, "NOUN"),
    **{"Ela": "PRON", "Ele": "PRON", "um": "DET", "o": "DET"},
    **dict.fromkeys(VERBS, "VERB"),
    ".": "PUNCT",
}
FEATS = {"Ela": "Gender=Fem|Number=Sing|Person=3", "Ele": "Gender=Masc|Number=Sing|Person=3"}
SMALL_CONFIG = {
    "batch_words": 40,
    "tune_thresholds": False,
    "network": {"width": 32, "dropout": 0.0, "subword_buckets": 256, "convolutions": 1, "max_span": 4},
    "phases": [{"epochs": 4, "learning_rate": 0.01}],
}


def make_story(name, rng, filler_count=0):
    """Two people each buy a thing, sell it and leave: names, pronouns, descriptions and dropped subjects."""
    document = Document(name, style="conllu")

    def add_sentence(*forms):
        start, overt = len(document.words), [form for form in forms if form != "_"]
        verb_number = next(number for number, form in enumerate(overt, 1) if form in VERBS)
        for form in forms:
            if form == "_":
                document.words.append(Word("_", deps=f"{verb_number}:nsubj", empty=True))
                continue
            head = "0" if form in VERBS else "4" if UPOS[form] == "DET" else str(verb_number)
            document.words.append(Word(form, upos=UPOS[form], feats=FEATS.get(form, "_"), head=head, deprel="dep"))
        document.sentences.append(Sentence(start, len(document.words)))
        return start

    for (person, pronoun), thing in zip(rng.sample(PEOPLE, 2), rng.sample(THINGS, 2), strict=True):
        first = add_sentence(person, "comprou", "um", thing, ".")
        for _ in range(rng.randrange(2) + filler_count):
            add_sentence("Choveu", ".")
        second, third = add_sentence(pronoun, "vendeu", "o", thing, "."), add_sentence("_", "Saiu", ".")
        document.entities += [
            Entity(f"{name}{person}", [Mention(start, start + 1, start) for start in (first, second, third)]),
            Entity(f"{name}{thing}", [Mention(start + 2, start + 4, start + 3) for start in (first, second)]),
        ]
    return document


@dataclass
class ToyData:
    directory: Path
    make_story = staticmethod(make_story)

    def build_arguments(self, config=(), **options):
        corpora = {role: [("pt", self.directory / f"{role}.conllu")] for role in ("train", "dev")}
        defaults = {"vectors": self.directory / "aligned", "device": "cpu"}
        return {**corpora, **defaults, "config": merge_tables(SMALL_CONFIG, dict(config))} | options

    def train(self, output, config=(), **options):
        return train(output=output, **self.build_arguments(config, **options))

    def read_split(self, split):
        return list(read_corpus(self.directory / f"{split}.conllu"))

    @property
    def test(self):
        return self.read_split("test")

    def compute_conll(self, model, prepare=lambda document: document, **options):
        predictor = Predictor.load(model, "cpu")
        predicted = [predictor(prepare(document), "pt", **options) for document in self.test]
        return score(self.test, predicted, Settings.official("conllu")).conll


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("toy"), random.Random(0)
    for split, count in (("train", 40), ("dev", 4), ("test", 6)):
        write_corpus([make_story(f"{split}{index}", rng) for index in range(count)], directory / f"{split}.conllu")
    vectors = Vectors(list(UPOS), np.random.default_rng(0).normal(size=(len(UPOS), 12)).astype(np.float32))
    rows = np.arange(len(UPOS))[:, None]
    tables = np.zeros(len(UPOS), np.float32), rows, np.ones(rows.shape, np.float32)
    Alignment(*(AlignedLanguage(code, vectors, *tables) for code in ("es", "pt")), {}).save(directory / "aligned")
    return ToyData(directory)


@pytest.fixture(scope="session")
def trained(toy):
    toy.train(toy.directory / "model", {"network": {"tagger": True}, "phases": [{"epochs": 7, "learning_rate": 0.01}]})
    return toy.directory / "model"


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random two-layer BERT over letters, with a short window. No toy word has the last three subwords."""
    transformers = pytest.importorskip("transformers")
    directory = tmp_path_factory.mktemp("encoder")
    letters = sorted({*"".join(UPOS)})
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {subword: index for index, subword in enumerate([*subwords, "kiwi", "да", "нет"])}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(directory)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes)
    transformers.BertModel(config).save_pretrained(directory)
    return str(directory)


@pytest.fixture
def hub_encoder(tiny_encoder, tmp_path, monkeypatch):
    """The name and snapshot directory of `tiny_encoder` in a private hub cache. Any request fails the test."""
    hub = pytest.importorskip("huggingface_hub")
    revision, repository = "0" * 40, tmp_path / "hub/models--toy--encoder"
    (repository / "snapshots").mkdir(parents=True)
    snapshot = Path(tiny_encoder).copy(repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(revision)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a cached encoder made a request"))
    return "toy/encoder", snapshot
