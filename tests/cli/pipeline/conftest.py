import pytest

STEPS = """
[convert.copy]
source = "{data}/predicted.conll"

[score.test]
gold = "{data}/gold.conll"
predicted = "@copy"
"""


@pytest.fixture
def write_corpus(tmp_path):
    """Return a function that writes 12 identical CoNLL documents of four one-word mentions of `entities`."""

    def write_file(name, entities):
        rows = "".join(
            f"{index}\t{word}\t({entity})\n" for index, (word, entity) in enumerate(zip("abcd", entities, strict=True))
        )
        path = tmp_path / name
        path.write_text("".join(f"#begin document d{number}\n{rows}\n#end document\n" for number in range(12)))
        return path

    return write_file


@pytest.fixture
def write_pipeline(tmp_path, write_corpus, monkeypatch):
    """Return a function that writes a pipeline that copies and scores a correct prediction, plus extra TOML."""
    monkeypatch.delenv("XLCOREF_DATA", raising=False)
    write_corpus("gold.conll", "1122")
    write_corpus("predicted.conll", "1122")

    def write_file(suffix="", prefix="", name="pipeline.toml"):
        path = tmp_path / name
        path.write_text(f"{prefix}\n{STEPS}{suffix}")
        return path

    return write_file
