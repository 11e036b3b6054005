from click.testing import CliRunner
from xlcoref.main import main


def test_demo_trains_a_model_that_resolves_unseen_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["demo", "-o", "output"])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "output/model/manifest.json").exists()
    entities = [line.partition(": ")[2].split(", ") for line in result.stdout.splitlines() if line[:1].isdigit()]
    for expected in (["Helena Duarte", "Ela", "Helena"], ["Pedro Nunes", "Ele", "Pedro"], ["uma oficina", "a oficina"]):
        assert expected in [entity[: len(expected)] for entity in entities], result.stdout
