"""Chats: documents built from turns, with an entity for each speaker."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from coref.corpus.document import Document, Entity, Mention
from coref.corpus.raw_text import append_sentence
from coref.corpus.spans import sort_entities
from coref.text.language import Language
from coref.text.tokenizer import split_sentences
from xlembed.common.errors import UserError

type Turn = tuple[str, str] | Mapping[str, str]
"""A speaker and a text: a pair, or a mapping with `speaker` and `text`, or with `role` and `content`."""

SPEAKER = "speaker"
"""The key in `Mention.attributes` of the speaker that the mention refers to."""


def read_chat(turns: Iterable[Turn], language: Language, document_id: str = "chat") -> Document:
    """Return the document whose text has a `speaker: text` line for each of `turns`.

    The speaker labels are not among its words. Raises `UserError` for a malformed turn.
    """
    pairs = parse_turns(turns)
    text = "\n".join(f"{speaker}: {utterance}" for speaker, utterance in pairs)
    document = Document(document_id, text=text)
    offset = 0
    for speaker, utterance in pairs:
        offset += len(f"{speaker}: ")
        for tokens in split_sentences(utterance, language):
            shifted_tokens = [token._replace(start=token.start + offset, end=token.end + offset) for token in tokens]
            sentence_id = f"{document_id}-s{len(document.sentences) + 1}"
            append_sentence(document, text, shifted_tokens, sentence_id).speaker = speaker
        offset += len(f"{utterance}\n")
    return document


def parse_turns(turns: Iterable[object]) -> list[tuple[str, str]]:
    """Return `turns` as (speaker, text) pairs. Raises `UserError` for a malformed turn."""
    return [_parse_turn(turn, turn_number) for turn_number, turn in enumerate(turns, 1)]


def get_chat_text(turns: Iterable[tuple[str, str]]) -> str:
    """Return the texts of the (speaker, text) pairs `turns`, one on each line, for language detection."""
    return "\n".join(utterance for _, utterance in turns)


def _parse_turn(turn: object, turn_number: int) -> tuple[str, str]:
    match turn:
        case (str(speaker), str(text)) | {"speaker": str(speaker), "text": str(text)} if speaker:
            return speaker, text
        case {"role": str(speaker), "content": str(text)} if speaker:
            return speaker, text
    expected = "a pair of strings, or the keys 'speaker' and 'text', or 'role' and 'content'"
    raise UserError(f"turn {turn_number} is not a speaker and a text; expected {expected}")


def is_chat(document: Document) -> bool:
    """Return whether `document` is raw text with speakers. A corpus with speakers keeps its own conventions."""
    return document.text is not None and any(sentence.speaker for sentence in document.sentences)


def add_speaker_entities(document: Document, language: Language) -> Document:
    """Return a copy of `document` in which singular first-person pronouns refer to their speaker.

    In a chat of two speakers, singular second-person pronouns refer to the other one.
    """
    speakers = list(dict.fromkeys(sentence.speaker for sentence in document.sentences if sentence.speaker))
    entity_by_speaker = {speaker: Entity(f"speaker{number}") for number, speaker in enumerate(speakers, 1)}
    pronoun_spans = set()
    for sentence in document.sentences:
        addressees = [speaker for speaker in speakers if speaker != sentence.speaker]
        referent_by_person = {1: sentence.speaker, 2: addressees[0] if len(addressees) == 1 else None}
        for index in range(sentence.start, sentence.end):
            form = document.words[index].form
            if language.get_word_class(form) not in ("pronoun", "possessive"):
                continue
            _, number, person = language.get_agreement([form])
            if person != 3 and number == "s":
                pronoun_spans.add((index, index + 1))
                if referent := referent_by_person[person]:
                    mention = Mention(index, index + 1, index, attributes={SPEAKER: referent})
                    entity_by_speaker[referent].mentions.append(mention)
    other_entities = [
        Entity(entity.id, [mention for mention in entity.mentions if (mention.start, mention.end) not in pronoun_spans])
        for entity in document.entities
    ]
    entities = sort_entities([*other_entities, *entity_by_speaker.values()])
    return replace(document, entities=sorted(entities, key=lambda entity: entity.mentions[0].start))
