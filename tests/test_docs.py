"""The manual's examples, run on the bundled sample under the file names that they use."""

import ast
import gzip
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from xlcoref import augment, coref, xlembed

from augment import Settings, translate_corpus
from augment.translation import export_sentences
from coref.corpus.formats import read_corpus, write_corpus
from coref.training.run import train
from xlembed import align

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "cli" / "sample"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = {"xlembed": xlembed.main, "augment": augment.main, "coref": coref.main}
SKIP_PATTERN = re.compile(
    r"--model accurate|--encoder|--scheduler|LocalCluster|--parser|download|_core_news_"
    r"|out/model|to-correct"
)
"""Examples that need a download or a cluster, and those on a bootstrapped model, which test_bootstrap.py runs."""
OPTIONAL_MODULES = ("spacy", "langchain_text_splitters", "llama_index.core")
TEXT = "A Maria comprou um carro. Ela adora dirigi-lo."


def find_code_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def find_commands(page):
    pattern = r'^(?:\$ )?(?:echo "([^"]*)" \| )?((?:xlembed|augment|coref) .*)\n(\[.*)?'
    matches = (match for _, block in find_code_blocks(page) for match in re.findall(pattern, block, re.MULTILINE))
    return [match for match in matches if not SKIP_PATTERN.search(match[1])]


def find_programs(page):
    return [
        block for language, block in find_code_blocks(page) if language == "python" and not SKIP_PATTERN.search(block)
    ]


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("docs")
    for code in ("es", "pt"):
        (directory / f"{code}.vec").write_bytes(gzip.decompress((SAMPLE / f"{code}.vec.gz").read_bytes()))
    align(directory / "es.vec", directory / "pt.vec").save(directory / "aligned")
    write_corpus(list(read_corpus(SAMPLE / "train.es.conllu"))[:3], directory / "ancora.conllu")
    settings = Settings("es", "pt", translator="lexicon", vectors=directory / "aligned")
    translate_corpus(directory / "ancora.conllu", directory / "ancora-pt.conllu", settings)
    for name in ("train", "dev", "test", "gold", "predicted", "old", "new", "my-documents"):
        for suffix in ("conll", "conllu"):
            write_corpus(read_corpus(directory / "ancora-pt.conllu"), directory / f"{name}.{suffix}")
    corpus = [("pt", directory / "train.conll")]
    train(corpus, directory / "model", dev=corpus, vectors=directory / "aligned", config={"phases": [{"epochs": 1}]})
    export_sentences(directory / "ancora-pt.conllu", directory / "translated.txt", "pt")
    texts = {
        "train.txt": "perro cão\ncalle rua\n",
        "test.txt": "casa casa\n",
        "pairs.tsv": "el perro\to cão\n",
        "texts/a.txt": TEXT,
        "news.txt": TEXT,
        "tickets.jsonl": f'{{"body": "{TEXT}"}}\n',
    }
    (directory / "texts").mkdir()
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")
    return directory


@pytest.fixture
def working_directory(example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "work"))


@pytest.mark.parametrize("page", [page for page in PAGES if find_commands(page)], ids=lambda page: page.name)
def test_commands_succeed_and_print_the_documented_output(page, working_directory, needs_apertium, capfd, monkeypatch):
    for stdin_text, command, expected_output in find_commands(page):
        if command.startswith("augment translate"):
            needs_apertium()
        Path("stdin").write_text(f"{stdin_text}\n", encoding="utf-8")
        program, *arguments = shlex.split(command, comments=True)
        with Path("stdin").open(encoding="utf-8") as stdin, pytest.raises(SystemExit) as exit_info:
            monkeypatch.setattr(sys, "stdin", stdin)
            PROGRAMS[program](arguments)
        captured = capfd.readouterr()
        assert exit_info.value.code == 0, f"{command}: {captured.err}"
        assert expected_output in captured.out


@pytest.mark.parametrize("page", [page for page in PAGES if find_programs(page)], ids=lambda page: page.name)
def test_python_examples_return_the_values_in_their_comments(page, working_directory, needs_apertium):
    documents = list(read_corpus("gold.conllu"))
    namespace = {"document": TEXT, "boundaries": [(0, 25), (26, len(TEXT))]}
    namespace |= {"gold_documents": documents, "predicted_documents": documents}
    for program in find_programs(page):
        if "augment.translate" in program:
            needs_apertium()
        for module in OPTIONAL_MODULES:
            if module in program:
                pytest.importorskip(module)
        for statement in ast.parse(program).body:
            comment = program.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
            try:
                expected = ast.literal_eval(comment)
            except SyntaxError, ValueError:
                exec(ast.unparse(statement), namespace)
            else:
                assert eval(ast.unparse(statement), namespace) == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_and_anchors_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
