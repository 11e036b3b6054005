"""A result as plain or ANSI-coloured text: `[A Maria]1 comprou [um carro]2.`"""

import re

from coref.inference.result import Result

DROPPED_SUBJECT_SYMBOL = "∅"
_ANSI_COLOURS = (36, 33, 35, 32, 34, 31, 96, 93, 95, 92, 94, 91)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def render_brackets(result: Result, colour: bool = False) -> str:
    """Return the text of `result` with each mention in brackets, followed by its entity's number.

    With `colour`, mentions get ANSI colours and the text's own control characters are replaced.
    """
    spans = sorted(
        (
            (mention.start, mention.end, entity_number)
            for entity_number, mentions in enumerate(result.mentions.values(), 1)
            for mention in mentions
        ),
        key=lambda span: (span[0], span[1] > span[0], -span[1]),
    )
    text = escape_control_characters(result.text) if colour else result.text
    chunks: list[str] = []
    open_spans: list[tuple[int, int]] = []
    offset = 0

    def get_colour_sequence() -> str:
        code = _ANSI_COLOURS[(open_spans[-1][1] - 1) % len(_ANSI_COLOURS)] if open_spans else 0
        return f"\x1b[{code}m" if colour else ""

    for start, end, entity_number in [*spans, (len(text), len(text), 0)]:
        while open_spans and open_spans[-1][0] <= start:
            closed_end, closed_number = open_spans.pop()
            chunks += text[offset:closed_end], f"]{closed_number}", get_colour_sequence()
            offset = max(offset, closed_end)
        chunks.append(text[offset:start])
        offset = start
        if entity_number:
            open_spans.append((end, entity_number))
            chunks += get_colour_sequence(), "[" if start < end else f"[{DROPPED_SUBJECT_SYMBOL}"
    return "".join(chunks)


def escape_control_characters(text: str) -> str:
    """Return `text` with U+FFFD for each control character that a terminal would interpret. Offsets are preserved."""
    return _CONTROL_CHARACTER.sub("\ufffd", text)
