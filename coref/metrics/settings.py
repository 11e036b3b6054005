"""The settings that a score depends on."""

from dataclasses import dataclass
from typing import Literal, Self, get_args, get_type_hints

from xlembed.common.config import make_unknown_name_error


@dataclass(frozen=True, slots=True)
class Settings:
    """Scorer settings. The defaults are those of the CorefUD scorer."""

    match: Literal["exact", "partial", "head"] = "head"
    """Mentions match by identical spans, by a subspan that contains the gold head, or by their heads."""
    singletons: bool = False
    """Whether entities with one mention are scored."""
    zeros: Literal["dependency", "position"] = "dependency"
    """Zero mentions match by their dependencies, or by their position in the sentence."""
    twinless: Literal["keep", "cai-strube"] = "keep"
    """How B³ and CEAF handle twinless mentions, which are in only one of the two clusterings."""
    reference: Literal["corefud", "conll"] = "corefud"
    """The reference scorer to follow where they differ. Only `corefud` compares word forms and has empty nodes."""
    align: Literal["words", "characters"] = "words"
    """With `characters`, the prediction's tokenisation and sentence boundaries may differ from the gold's."""

    def __post_init__(self) -> None:
        for name, annotation in get_type_hints(type(self)).items():
            if (choices := get_args(annotation)) and getattr(self, name) not in choices:
                raise make_unknown_name_error(name, str(getattr(self, name)), choices)

    @classmethod
    def official(cls, format: str) -> Self:
        """Return the shared task settings for `format`. Other formats may lack heads, so they use exact matching."""
        if format == "conllu":
            return cls()
        return cls(match="exact", singletons=True, reference="conll" if format == "conll" else "corefud")

    def __str__(self) -> str:
        parts = [f"{self.match} match", "with singletons" if self.singletons else "without singletons"]
        if self.reference == "corefud":
            parts.append(f"zeros by {self.zeros}")
        if self.twinless == "cai-strube":
            parts.append("twinless mentions as in Cai and Strube")
        if self.align == "characters":
            parts.append("aligned by characters")
        return ", ".join(parts)
