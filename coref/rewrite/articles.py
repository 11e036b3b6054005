"""Articles and prepositions before a name, with their elision and contraction."""

from dataclasses import dataclass

from coref.rewrite.grammar import is_listed, matches_pattern
from coref.rewrite.names import Name
from coref.rewrite.passage import Passage
from coref.text.joining import contract_words
from coref.text.language import Gender, Number, normalise_case


@dataclass(frozen=True, slots=True)
class NounPhrase:
    """A phrase whose `article`, which may be empty, is not yet elided or contracted."""

    article: str
    text: str

    def render(self, passage: Passage, preposition: str = "", contracts: bool = True) -> str | None:
        """Return the phrase after `preposition`, if any; None where the elision cannot be derived from the spelling."""
        text = _prepend_word(self.article, self.text, passage) if self.article else self.text
        if not preposition or text is None:
            return text
        has_full_article = contracts and self.article and text.startswith(f"{self.article} ")
        if has_full_article and (contraction := contract_words(preposition, self.article, passage.language)):
            return f"{contraction} {self.text}"
        return _prepend_word(preposition, text, passage)


def build_noun_phrase(name: Name, default_gender: Gender | None, passage: Passage) -> NounPhrase | None:
    """Return `name` with its definite article, in `default_gender` if it has no gender; None if that is unknown."""
    if not name.takes_article:
        return NounPhrase("", name.text)
    article = get_article(name.text, name.gender or default_gender, name.number, passage)
    return NounPhrase(article, name.text) if article else None


def get_article(text: str, gender: Gender | None, number: Number | None, passage: Passage) -> str | None:
    """Return the definite article of `gender` and `number` before `text`, or None if the grammar has none."""
    if number != "p" and is_listed(normalise_case(text.split()[0]), passage.grammar.masculine_article):
        gender = "m"
    return passage.grammar.articles.get(f"{gender}{number or 's'}")


def _prepend_word(word: str, text: str, passage: Passage) -> str | None:
    grammar, first_word = passage.grammar, normalise_case(text.split()[0])
    if word in grammar.elided_forms:
        if matches_pattern(f"{word} {first_word}", grammar.uncertain_elision):
            return None
        if matches_pattern(first_word, grammar.elision_context):
            return grammar.elided_forms[word] + text
    return f"{word} {text}"
