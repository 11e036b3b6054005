import re

from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.formats import write_corpus
from coref.metrics.error_analysis import classify_mention, diagnose_mentions
from coref.metrics.matching import match_mentions
from coref.metrics.scoring import Settings, score_files

FORMS = ["Ana", "viu", "o", "cão", "<script>", "Ela", "chamou", "o", "ele", "veio"]


def build_document(*entities):
    chains = [Entity(str(index), [Mention(*span) for span in spans]) for index, spans in enumerate(entities)]
    return Document("<b>id</b>", [Word(form) for form in FORMS], [Sentence(0, 5), Sentence(5, 10)], chains)


GOLD = build_document([(0, 1), (5, 6)], [(2, 4), (7, 8), (8, 9)])
PREDICTED = build_document([(0, 1), (7, 8)], [(2, 4), (4, 5)], [(5, 6)])


def test_each_mention_gets_one_verdict():
    diagnoses = list(diagnose_mentions(match_mentions(GOLD, PREDICTED, Settings.official("conll"))))
    assert [(diagnosis.span.mention.start, diagnosis.verdict) for diagnosis in diagnoses] == [
        (0, "right"),
        (2, "right"),
        (5, "no link"),
        (7, "wrong link"),
        (8, "missed"),
        (4, "extra"),
    ]
    assert (diagnoses[3].linked_to.mention.start, diagnoses[3].antecedent.mention.start) == (0, 2)


def test_mention_types_come_from_tags_without_a_language():
    words = [Word("o", xpos="art"), Word("Rio", xpos="prop"), Word("sua", upos="DET"), Word("x"), Word("_", empty=True)]
    tagged = Document("d", words, [Sentence(0, 5)])
    spans = [(0, 2), (2, 3), (3, 4), (4, 5)]
    assert [classify_mention(tagged, Mention(*span), None) for span in spans] == [
        "proper",
        "pronoun",
        "untagged",
        "zero",
    ]


def render_report(directory, gold, predicted, suffix):
    paths = [directory / f"{name}.{suffix}" for name in ("gold", "predicted")]
    write_corpus([gold], paths[0])
    write_corpus([predicted], paths[1])
    score_files(*paths, errors=directory / "errors.html", language="pt", singletons=True)
    return (directory / "errors.html").read_text()


def test_report_counts_errors_and_escapes_text(tmp_path):
    html = render_report(tmp_path, GOLD, PREDICTED, "conll")
    assert re.findall(r">(\d+)", re.search(r"<tr><th>all(.*?)</table>", html)[1]) == ["2", "1", "1", "1", "1"]
    assert "<b>wrong link</b> “o” is linked to “Ana”, and belongs with “o cão”" in html
    assert "&lt;b&gt;id&lt;/b&gt;" in html and "“&lt;script&gt;”" in html
    assert html.count("<script>") == 1


def test_predicted_zero_is_shown_in_its_sentence(tmp_path):
    predicted = build_document([(0, 1), (5, 6)])
    predicted.words.insert(5, Word("_", deps="2:nsubj", empty=True))
    predicted.sentences[1].end += 1
    second_row = render_report(tmp_path, GOLD, predicted, "conllu").split("<tr>")[-1]
    assert "<b>extra</b> “∅”" in second_row
    assert "></span>Ela chamou" in second_row
