"""The morphosyntactic tagger, which shares the model's contextual word states."""

from dataclasses import replace
from functools import lru_cache
from typing import override

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.corpus.document import Document
from coref.corpus.tags import WordTags
from coref.corpus.view import View
from coref.models.modules.layers import Linear

NO_TAG = -1
TAG_VALUES: frozendict[str, tuple[str, ...]] = frozendict(
    (name, ("_", *values.split()))
    for name, values in (
        ("upos", "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"),
        ("Gender", "Masc Fem Neut"),
        ("Number", "Sing Plur"),
        ("Person", "1 2 3"),
        ("VerbForm", "Fin Inf Part Ger"),
        ("Mood", "Ind Sub Cnd Imp"),
        ("Tense", "Pres Past Imp Fut Pqp"),
        ("PronType", "Art Prs Rel Ind Neg Dem Int Emp Tot"),
        ("Case", "Nom Acc Dat Gen Loc Acc,Dat Acc,Nom"),
        (
            "deprel",
            "acl advcl advmod amod appos aux case cc ccomp compound conj cop csubj dep det discourse dislocated expl "
            "fixed flat iobj list mark nmod nsubj nummod obj obl orphan parataxis punct root vocative xcomp",
        ),
    )
)
"""The classes of each field of `WordTags`, in its order. Stored weights depend on this table."""
CLASS_COUNTS = [len(values) for values in TAG_VALUES.values()]
LOSS_WEIGHT = 0.3
"""Of the sum over the fields, relative to the coreference losses."""


class Tagger(nn.Module):
    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.hidden, self.output = Linear(hidden_size, hidden_size), Linear(hidden_size, sum(CLASS_COUNTS))

    @override
    def forward(self, words: Tensor) -> tuple[Tensor, ...]:
        """Return the logits [words, classes] of each field."""
        return tuple(self.output(functional.gelu(self.hidden(words))).float().split(CLASS_COUNTS, 1))

    def compute_loss(self, words: Tensor, tags: Tensor, is_parse_hidden: Tensor) -> Tensor:
        """Return the cross-entropy of `tags` [words, fields]. A relation counts only where `is_parse_hidden`."""
        *targets, relations = tags.long().unbind(1)
        losses = [
            functional.cross_entropy(logits, target, ignore_index=NO_TAG, reduction="sum")
            for logits, target in zip(self(words), [*targets, relations.where(is_parse_hidden, NO_TAG)], strict=True)
        ]
        return LOSS_WEIGHT * torch.stack(losses).sum()

    def predict_tags(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Return the likeliest classes [words, fields], and the probability [words] of the part of speech."""
        logits = self(words)
        return torch.stack([field.argmax(1) for field in logits], 1).to(torch.int8), logits[0].softmax(1).amax(1)


def encode_gold_tags(view: View) -> Tensor:
    """Return the classes [words, fields] of the document's UD columns; `NO_TAG` for untagged and split words."""
    words, untagged = view.document.words, _encode_columns("_", "_", "_")
    rows = [
        _encode_columns(word.upos, word.feats, word.deprel) if len(view.word_to_tokens[index]) == 1 else untagged
        for index in view.token_to_word
        for word in (words[index],)
    ]
    return torch.from_numpy(np.array(rows, np.int8).reshape(len(rows), len(TAG_VALUES)))


@lru_cache(1 << 14)
def _encode_columns(upos: str, feats: str, deprel: str) -> tuple[int, ...]:
    if upos not in TAG_VALUES["upos"][1:]:
        return (NO_TAG,) * len(TAG_VALUES)
    columns = dict(feature.partition("=")[::2] for feature in feats.split("|"))
    columns |= {"upos": upos, "deprel": deprel.partition(":")[0] if deprel != "_" else "unknown"}
    return tuple(
        values.index(value) if (value := columns.get(name, "_")) in values else NO_TAG
        for name, values in TAG_VALUES.items()
    )


def attach_tags(view: View, classes: Tensor, probabilities: Tensor) -> Document:
    """Return a copy of `view.document` whose words have the tags from `Tagger.predict_tags`."""
    words, class_rows, word_probabilities = list(view.document.words), classes.tolist(), probabilities.tolist()
    for index, tokens in view.word_to_tokens.items():
        values = map(tuple.__getitem__, TAG_VALUES.values(), class_rows[tokens.start], strict=True)
        words[index] = replace(words[index], tags=WordTags._make([*values, round(word_probabilities[tokens.start], 3)]))
    return replace(view.document, words=words)
