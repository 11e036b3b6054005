"""The input of a format reader."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
lazy from urllib.parse import unquote

from coref.corpus.document import Document
from coref.corpus.formats.labels import LabelSet
from xlembed.common.errors import UserError
from xlembed.common.files import read_text
lazy from coref.corpus.raw_text import read_raw
lazy from coref.text.language import load_language


@dataclass(frozen=True, slots=True)
class InputSource:
    """A file and the options for reading it."""

    path: Path
    encoding: str = "utf-8"
    language: str | None = None
    """The language whose rules tokenize raw text."""
    text_field: str | None = None
    """The field of a JSON Lines record that contains raw text."""
    labels: LabelSet | None = None
    """The labels to read from a record that has both gold and predicted ones."""

    def make_default_id(self, number: int) -> str:
        """Return the default id of the file's document `number` (1-based), derived from the file name."""
        name = unquote(self.path.stem) if "%" in self.path.stem else self.path.stem
        return name if number == 1 else f"{name}-{number}"

    def tokenize_text(self, text: str, id: str) -> Document:
        """Return the document `id` with the tokenized `text`. Raises `UserError` if `language` is None."""
        if self.language is None:
            raise UserError("tokenizing raw text requires a language; pass --lang", self.path)
        return read_raw(text, load_language(self.language), id)


def read_text_file(source: InputSource) -> Iterator[Document]:
    """Yield the single document of the raw text file `source`."""
    yield source.tokenize_text(read_text(source.path, source.encoding), source.make_default_id(1))
