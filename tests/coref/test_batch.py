import json

import pytest
from click.testing import CliRunner
from xlcoref.console import Program
from xlcoref.predict import predict

from coref import Resolver, UserError, batch
from coref.corpus.formats import read_corpus
from coref.inference.predictor import Predictor
from coref.resolver import DEFAULT_MODEL

TEXT = "Vi a Maria. Ela saiu.\n"
RESOLVED = "Vi a Maria. Maria saiu.\n"


@pytest.fixture
def run_predict(resolver, monkeypatch, tmp_path):
    monkeypatch.setattr(Resolver, "load", lambda model, device=None: resolver)
    monkeypatch.chdir(tmp_path)
    program = Program(commands=[predict])
    return lambda line, input=None: CliRunner().invoke(program, ["predict", "--lang", "pt", *line.split()], input)


def parse_records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "Vi a [Maria]1. [Ela]1 saiu.\n"),
        ("--resolved", RESOLVED),
        ("--annotate", "Vi a Maria. Ela [Maria] saiu.\n"),
        ("--confidence 0.95", TEXT),
    ],
)
def test_a_piped_text_is_printed(run_predict, options, expected):
    assert run_predict(options, TEXT).stdout == expected


@pytest.mark.parametrize("options", ["", "--resolved", "--to conllu", "--to html"])
def test_a_dash_as_the_output_is_standard_output(run_predict, tmp_path, options):
    result = run_predict(f"-o - {options}", TEXT)
    assert "Maria" in result.stdout and result.stdout == run_predict(options, TEXT).stdout
    assert not list(tmp_path.iterdir())


def test_the_device_is_passed_to_the_predictor(resolver, monkeypatch):
    calls = []
    monkeypatch.setattr(Predictor, "load", lambda *arguments: calls.append(arguments) or resolver.predictor)
    assert CliRunner().invoke(predict, ["--lang", "pt", "--device", "cuda:1"], TEXT).exit_code == 0
    assert calls == [(DEFAULT_MODEL, "cuda:1")]
    with pytest.raises(UserError, match="cannot move a loaded Resolver"):
        batch.predict(["-"], model=resolver, device="cpu")


def test_an_empty_text_gives_a_record_without_entities(run_predict):
    assert [(record["text"], record["entities"]) for record in parse_records(run_predict("--json", "").stdout)] == [
        ("", [])
    ]


@pytest.mark.parametrize("name", ["out.conllu", "out.jsonl", "out.conll"])
def test_an_output_reads_back_and_can_be_predicted_again(run_predict, tmp_path, name):
    assert run_predict(f"-o {name}", TEXT).exit_code == 0
    [document] = read_corpus(tmp_path / name)
    assert [document.words[mention.start].form for _, mention in document.iter_mentions()] == ["Maria", "Ela"]
    assert run_predict(name).stdout == (tmp_path / name).read_text()
    assert "Maria" in run_predict(f"--format {name[4:]}", (tmp_path / name).read_text()).stdout


def test_records_keep_their_order_and_their_fields(run_predict):
    lines = [{"id": 7, "body": TEXT, "resolved": True}, {"body": [{"speaker": "Eva", "text": TEXT}], "tags": ["a"]}]
    first, second = parse_records(run_predict("--text-field body --resolved", "\n".join(map(json.dumps, lines))).stdout)
    assert (first["id"], first["body"], first["input_resolved"], first["resolved"]) == (7, TEXT, True, RESOLVED)
    assert [(edit["start"], edit["end"], edit["replacement"]) for edit in first["edits"]] == [(12, 15, "Maria")]
    assert (second["tags"], second["body"], second["resolved"]) == (["a"], lines[1]["body"], f"Eva: {RESOLVED}")


def test_a_directory_of_texts_becomes_a_directory_of_resolved_texts(run_predict, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_bytes(("\ufeff" + TEXT).replace("\n", "\r\n").encode())
    (tmp_path / "in/b.txt").write_text("")
    assert [record["id"] for record in parse_records(run_predict("in --json").stdout)] == ["a", "b"]
    run_predict("in --resolved --to text -o out")
    outputs = {file.name: file.read_bytes().decode() for file in (tmp_path / "out").iterdir()}
    assert outputs == {"a.txt": RESOLVED.replace("\n", "\r\n"), "b.txt": ""}


@pytest.mark.parametrize("body", ['"Oi."', '[["Ana", "Oi."]]'])
@pytest.mark.parametrize("template", ["{}", "[\n{}\n]"])
def test_the_numbers_of_a_record_keep_their_spelling(run_predict, body, template):
    numbers = '"id": 12345678901234567890, "price": 1234567890.123456789012, "x": [1e400], "y": 1.10'
    output = run_predict("--text-field body --resolved", template.format(f'{{{numbers}, "body": {body}}}')).stdout
    assert numbers in output


def test_markdown_files_are_texts_and_equal_stems_get_distinct_ids(run_predict, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.md", "a.txt", "b.md"):
        (tmp_path / "in" / name).write_text(f"# Casa\n\n{TEXT}")
    assert [record["id"] for record in parse_records(run_predict("in --json").stdout)] == ["a.md", "a.txt", "b"]
    assert run_predict("in/b.md --resolved").stdout == f"# Casa\n\n{RESOLVED}"


def test_texts_beside_an_earlier_output_are_read_or_the_conflict_is_reported(run_predict, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "in" / name).write_text(TEXT)
        assert run_predict("in -o in/out.jsonl").exit_code == 0
    assert [document.id for document in read_corpus(tmp_path / "in/out.jsonl")] == ["a", "b"]
    result = run_predict("in -o other.jsonl")
    assert result.exit_code == 1 and "out.jsonl" in result.stderr and "a.txt" in result.stderr


@pytest.mark.parametrize("other_name", ["README.md", "b.jsonl"])
def test_a_corpus_file_in_an_input_directory_is_never_taken_for_an_earlier_output(run_predict, tmp_path, other_name):
    (tmp_path / "in").mkdir()
    for name in ("a.jsonl", other_name):
        (tmp_path / "in" / name).write_text('{"text": "Oi."}')
    assert "would replace the input" in run_predict("in -o in/a.jsonl").stderr


def test_utf16_json_lines_get_an_error_that_names_the_encoding_option(run_predict):
    data = '{"t": "Oi."}\n'.encode("utf-16-le")
    assert "--encoding" in run_predict("--text-field t", data).stderr
    assert parse_records(run_predict("--text-field t --encoding utf-16-le", data).stdout)[0]["t"] == "Oi."


INVALID_LINES = b'{"t": "um"}\n{"t": \n{"t": "\xe9"}\n{"x": "y"}\n{"t": [1]}\n\n{"t": "dois"}\n'


def test_an_invalid_record_stops_the_run_before_any_output(run_predict, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(INVALID_LINES)
    result = run_predict("in.jsonl --text-field t")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: in.jsonl:2: ") and "JSON" in result.stderr
    assert run_predict("--text-field t -o out.jsonl", INVALID_LINES).exit_code == 1
    assert [file.name for file in tmp_path.iterdir()] == ["in.jsonl"]


def test_invalid_records_can_be_skipped_and_each_is_logged(run_predict, caplog):
    result = run_predict("--text-field t --on-error skip", INVALID_LINES)
    assert [record["t"] for record in parse_records(result.stdout)] == ["um", "dois"]
    assert [message.split()[1] for message in caplog.messages[:-1]] == [f"stdin:{line}:" for line in (2, 3, 4, 5)]
    assert caplog.messages[-1] == "Resolved 2 documents and skipped 4."


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.txt -o a.txt", "would replace the input"),
        ("missing.txt", "no such file"),
        ("a.txt -o out.docx", "use --to"),
        ("a.txt --to htm", "did you mean 'html'"),
        ("a.txt --resolved -o out.conllu", "cannot store a resolved text"),
        ("a.txt --mentions gold", "no gold mentions"),
        ("a.txt --text-field t --on-error skip", "every input was skipped"),
    ],
)
def test_invalid_arguments_give_a_one_line_error_and_no_output(run_predict, tmp_path, line, message):
    (tmp_path / "a.txt").write_text(TEXT)
    result = run_predict(line)
    assert result.exit_code == 1 and message in result.stderr.splitlines()[-1]
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.txt", TEXT)]
