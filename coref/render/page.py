"""The self-contained page template of every HTML output, and text with highlighted mentions."""

import base64
import hashlib
import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

GOLDEN_ANGLE = 137.5
"""The hue step in degrees, which gives entities with consecutive numbers distinct colours."""


@dataclass(frozen=True, slots=True)
class Mark:
    """The characters `[start:end]` of a text, highlighted as a mention. An empty range is shown as ∅."""

    start: int
    end: int
    entity: int
    """Determines the colour. Hovering highlights every mark with this number in the nearest `data-scope` element."""
    title: str = ""
    """The tooltip."""
    label: str = ""
    """A subscript, so that colour is not the only cue."""
    css_class: Literal["", "doubtful", "wrong"] = ""


def escape(value: object) -> str:
    """Return `value` as a string that is safe in an HTML element or a quoted attribute."""
    return html.escape(str(value))


def render_page(title: str, body: Iterable[str], style: str = "") -> Iterator[str]:
    """Stream a page with the text `title`, the HTML chunks of `body` and the additional CSS `style`.

    Its Content Security Policy blocks every external resource, and every script except `page.js`.
    """
    assets = files("coref.render")
    script = (assets / "page.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    yield (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n"
        f"<style>\n{(assets / 'page.css').read_text(encoding='utf-8')}{style}</style>\n"
        f"<script>{script}</script>\n<body>\n<h1>{escape(title)}</h1>\n"
    )
    yield from body
    yield "</body>\n</html>\n"


def render_marked_text(text: str, marks: Iterable[Mark]) -> str:
    """Return `text` as HTML with a `span` around each of `marks`. Of two that cross, the later is split in two."""
    chunks: list[str] = []
    open_marks: list[Mark] = []
    offset = 0

    def write_until(target_offset: int) -> None:
        nonlocal offset
        while open_marks and (end := min(mark.end for mark in open_marks)) <= target_offset:
            outermost_index = next(index for index, mark in enumerate(open_marks) if mark.end == end)
            chunks.append(escape(text[offset:end]) + "</span>" * (len(open_marks) - outermost_index))
            open_marks[outermost_index:] = [mark for mark in open_marks[outermost_index:] if mark.end > end]
            chunks.extend(map(_render_start_tag, open_marks[outermost_index:]))
            offset = end
        chunks.append(escape(text[offset:target_offset]))
        offset = target_offset

    for mark in sorted(marks, key=lambda mark: (mark.start, mark.end > mark.start, -mark.end)):
        write_until(mark.start)
        chunks.append(_render_start_tag(mark))
        open_marks.append(mark)
    write_until(max([len(text), *(mark.end for mark in open_marks)]))
    return "".join(chunks)


def _render_start_tag(mark: Mark) -> str:
    attributes = {
        "class": f"mention {mark.css_class}".strip(),
        "data-entity": str(mark.entity),
        "style": f"--hue:{mark.entity * GOLDEN_ANGLE % 360:.0f}",
        "data-label": mark.label,
        "title": mark.title,
    }
    return "<span" + "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value) + ">"
