import json
import warnings

import pytest
from click.testing import CliRunner
from xlcoref.augment import main

from augment import Engine, Settings, export_sentences, translate_corpus
from augment.projection.projector import NOT_TRANSLATED
from augment.translators.base import Translation
from augment.translators.lexicon import Lexicon
from coref.corpus.formats import read_corpus, write_corpus
from xlembed.common.errors import UserError
from xlembed.dictionary import read_dictionary

SETTINGS = Settings("es", "pt")
SENTENCES = "Habla de [1 el presidente] .", "[1 ∅] Vendió§3s [2 [1 su] casa] ."
LINES = "Fala do presidente.", "Vendeu sua casa."


@pytest.fixture
def run_translation(tmp_path, document):
    """Write a corpus and its translations, and translate it into `out.conllu`."""

    def run_translation(sentences=SENTENCES, lines=LINES, output="out.conllu", settings=SETTINGS, **options):
        write_corpus([document(*sentences)], tmp_path / "in.conllu")
        (tmp_path / "lines.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        paths = tmp_path / "in.conllu", tmp_path / output
        return translate_corpus(*paths, settings, translations=tmp_path / "lines.txt", **options)

    return run_translation


def test_the_output_is_a_corpus_of_the_target_language(run_translation, tmp_path, to_markup):
    assert run_translation().as_dict()["placed"] == {"links": 3, "verb": 1}
    (translated,) = read_corpus(tmp_path / "out.conllu")
    assert to_markup(translated) == "Fala de [1 o presidente] . [1 ∅] Vendeu [2 [1 sua] casa] ."
    assert [(sentence.id, sentence.text) for sentence in translated.sentences] == [("d-1", LINES[0]), ("d-2", LINES[1])]
    assert "# source_sent_id = d-1" in translated.sentences[0].comments
    assert [token.form for token in translated.sentences[0].tokens] == ["do"]
    assert {(word.lemma, word.upos, word.feats, word.deprel) for word in translated.words if not word.empty} == {
        ("_",) * 4
    }
    assert all(mention.confidence > 0.5 for _, mention in translated.iter_mentions())


def test_udapi_reads_the_output_without_a_warning(run_translation, tmp_path, caplog):
    udapi = pytest.importorskip("udapi")
    run_translation()
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        entities = udapi.Document(str(tmp_path / "out.conllu")).coref_entities
    assert sorted(len(entity.mentions) for entity in entities) == [1, 3]
    assert not caplog.records


def test_the_output_keeps_the_style_of_its_source(tmp_path, document, aligned):
    source = document("[1 El perro] ve .")
    source.style = ""
    write_corpus([source], tmp_path / "in.conll")
    translate_corpus(tmp_path / "in.conll", tmp_path / "out.conllu", Settings("es", "pt", "lexicon", vectors=aligned))
    assert next(read_corpus(tmp_path / "out.conllu")).style == "conll"


def test_a_failed_sentence_is_omitted_and_counted(run_translation, tmp_path):
    counts = run_translation(lines=[LINES[0], ""])
    assert (counts.untranslated, counts.kept, counts.dropped) == (1, 1, {NOT_TRANSLATED: 3})
    assert len(next(read_corpus(tmp_path / "out.conllu")).sentences) == 1


def test_many_failures_stop_the_run_and_leave_no_output(run_translation, tmp_path):
    with pytest.raises(UserError, match="10 of the first 50 sentences have no translation"):
        run_translation(["Hola ."] * 50, [""] * 10 + ["Olá."] * 40, report=tmp_path / "report.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.conllu", "lines.txt"]


def test_no_output_replaces_an_input_or_the_other_output(run_translation, tmp_path):
    for options in ({"output": "in.conllu"}, *({"report": tmp_path / name} for name in ("lines.txt", "out.conllu"))):
        with pytest.raises(UserError, match="would replace"):
            run_translation(**options)


def test_a_custom_language_file_is_used(run_translation, tmp_path):
    (rules := tmp_path / "pt.toml").write_text('[contractions]\ndo = "d o"\n')
    run_translation(settings=Settings("es", str(rules)))
    assert [word.form for word in next(read_corpus(tmp_path / "out.conllu")).words[:3]] == ["Fala", "d", "o"]


def test_the_report_shows_dropped_mentions_first_and_escapes_text(run_translation, tmp_path):
    sentences = "[1 Ana] escribió <b> .", "[1 Me] gusta ."
    run_translation(sentences, ["Ana escreveu <script>alert(1)</script>.", "Gosto."], report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("Dropped mentions") < page.index("Gosto.") < page.index("Doubtful") < page.index("escreveu")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page


def test_export_writes_detokenized_sentences(tmp_path, document):
    write_corpus([document("Fala de a Rússia .", "Quer levá -lo .")], tmp_path / "in.conll")
    assert export_sentences(tmp_path / "in.conll", tmp_path / "lines.txt", "pt") == 2
    assert (tmp_path / "lines.txt").read_text(encoding="utf-8") == "Fala da Rússia.\nQuer levá-lo.\n"


def test_documents_stream(document, aligned):
    consumed = []

    def generate_documents():
        while True:
            consumed.append(document(*["[1 El perro] ve ."] * 100))
            yield consumed[-1]

    with Engine(Settings("es", "pt", "lexicon", vectors=aligned)) as engine:
        next(engine.translate(generate_documents()))
    assert len(consumed) < 100


def test_the_command_prints_counts_or_a_one_line_error(run_translation, tmp_path, monkeypatch):
    run_translation()
    monkeypatch.chdir(tmp_path)
    command = ["translate", "in.conllu", "--from", "es", "--to", "pt", "-o", "again.conllu"]
    printed = json.loads(CliRunner().invoke(main, [*command, "--translations", "lines.txt", "--json"]).stdout)
    assert (printed["mentions"], printed["kept"], printed["dropped"]) == (4, 4, {})
    assert (tmp_path / "again.conllu").read_bytes() == (tmp_path / "out.conllu").read_bytes()
    failed = CliRunner().invoke(main, [*command, "--translator", "apertum"])
    assert (failed.exit_code, failed.stderr) == (1, "Error: unknown translator 'apertum'; did you mean 'apertium'?\n")


def test_nearly_every_mention_of_a_real_corpus_is_kept(data, needs_apertium, tmp_path):
    needs_apertium()
    counts = translate_corpus(data / "ancora-es" / "dev.conllu", tmp_path / "out.conllu", SETTINGS)
    assert counts.kept >= 0.99 * counts.mentions > 3000


def test_bridging_and_split_antecedents_are_kept_with_their_entities(project, document):
    source = document("[1 Ana] y [2 Luis] [4 me] gustan .", "[3 Ellos] cantan .")
    source.words[6].misc = "Bridge=e1<e3:part,e4<e3|SplitAnte=e1<e3,e2<e3"
    translated = project(source, "Ana e Luis agradam.", "Eles cantam.").document
    assert translated.words[5].misc == "Bridge=e1<e3:part|SplitAnte=e1<e3,e2<e3"


def test_a_failed_translator_is_not_called_again_and_its_results_are_cached(monkeypatch, tmp_path, document, aligned):
    requests = []

    def translate(self, texts):
        requests.append(texts)
        yield {texts[0]: Translation("O cão.")}
        raise UserError("translator crashed")

    monkeypatch.setenv("XLCOREF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("augment.engine.BATCH_WORDS", 1)
    monkeypatch.setattr(Lexicon, "translate", translate)
    write_corpus([document("El perro .", "La niña ."), document("Ve .", id="e")], tmp_path / "in.conllu")
    for _ in range(2):
        with pytest.raises(UserError, match="translator crashed"):
            translate_corpus(
                tmp_path / "in.conllu", tmp_path / "out.conllu", Settings("es", "pt", "lexicon", vectors=aligned)
            )
    assert requests == [["El perro.", "La niña."], ["La niña."]]
    assert not (tmp_path / "out.conllu").exists()


PORTUGUESE = (
    "O presidente não quis falar com os jornalistas depois da reunião .",
    "Ele disse que a decisão já estava tomada e que não haveria mudanças .",
)
SPANISH = (
    "El presidente no quiso hablar con los periodistas después de la reunión .",
    "Dijo que la decisión ya estaba tomada y que no habría cambios .",
)


def test_a_wrong_source_language_is_an_error_that_names_the_detected_one(run_translation, tmp_path):
    with pytest.raises(UserError, match=r"in\.conllu: .*Portuguese \(pt\), not Spanish"):
        run_translation(PORTUGUESE, PORTUGUESE[::-1])
    with pytest.raises(UserError, match=r"in\.conllu: .*Portuguese \(pt\), not Spanish"):
        export_sentences(tmp_path / "in.conllu", tmp_path / "source.txt", "es")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.conllu", "lines.txt"]


def test_translations_in_a_wrong_language_are_an_error(run_translation):
    with pytest.raises(UserError, match=r"lines\.txt: .*Portuguese \(pt\), not Italian"):
        run_translation(SPANISH, PORTUGUESE, settings=Settings("es", "it"))


def test_shifted_translations_are_refused(run_translation):
    with pytest.raises(UserError, match=r"lines\.txt:1: the lines are shifted"):
        run_translation([*SPANISH, *SENTENCES], ["Tradução", *PORTUGUESE, LINES[0]])


def test_the_dictionary_has_the_most_frequent_translation_of_each_linked_word(run_translation, tmp_path):
    sentences = "[1 El perro] ve 3 .", "[1 El perro] .", "[1 El perro] ladra ."
    run_translation(sentences, ["O cachorro vê 3.", "O cão.", "O cão ladra."], dictionary_output=tmp_path / "seed.tsv")
    assert read_dictionary(tmp_path / "seed.tsv").pairs == [("el", "o"), ("perro", "cão"), ("ve", "vê"), ("ladra",) * 2]
    with pytest.raises(UserError, match="needs word links"):
        run_translation(settings=Settings("es", "pt", method="fuzzy"), dictionary_output=tmp_path / "seed.tsv")


def test_a_dash_writes_to_stdout_and_the_counts_to_stderr(run_translation, tmp_path, monkeypatch):
    run_translation()
    monkeypatch.chdir(tmp_path)
    command = ["translate", "in.conllu", "--from", "es", "--to", "pt", "--translations", "lines.txt", "-o", "-"]
    result = CliRunner().invoke(main, [*command, "--json"])
    assert (result.stdout_bytes, json.loads(result.stderr)["kept"]) == ((tmp_path / "out.conllu").read_bytes(), 4)
    assert "only one output" in CliRunner().invoke(main, [*command, "--report", "-"]).stderr
    result = CliRunner().invoke(main, ["export", "in.conllu", "--from", "es", "-o", "-"])
    assert result.stdout == "Habla del presidente.\nVendió su casa.\n"
    assert not (tmp_path / "-").exists()


def test_a_semeval_dropped_subject_is_projected_as_a_zero(tmp_path):
    rows = [("_", "p", "(1)"), ("Vendió", "v", "_"), ("libros", "n", "(2)")]
    lines = [
        "\t".join([str(number), form, form, form, tag, tag, "_", "_", "0", "0", "x", "x", *"____", label])
        for number, (form, tag, label) in enumerate(rows, 1)
    ]
    (corpus := tmp_path / "in.conll").write_text(
        "\n".join(["#begin document d", *lines, "", "#end document d"]), "utf-8"
    )
    export_sentences(corpus, tmp_path / "source.txt", "es")
    assert (tmp_path / "source.txt").read_text("utf-8") == "Vendió libros\n"
    (translations := tmp_path / "lines.txt").write_text("Vendeu livros\n")
    counts = translate_corpus(corpus, tmp_path / "out.conllu", SETTINGS, translations=translations)
    assert counts.placed == {"verb": 1, "links": 1}
    (translated,) = read_corpus(tmp_path / "out.conllu")
    assert [word.empty for word in translated.words] == [True, False, False]
