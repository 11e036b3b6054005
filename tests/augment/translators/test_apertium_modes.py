import pytest

from augment.engine import resolve_direction
from augment.translators import apertium_modes
from augment.translators.apertium_modes import find_modes
from xlembed.common.errors import UserError


@pytest.fixture
def install(monkeypatch, tmp_path):
    """Create an Apertium data directory with the named modes and package directories."""
    monkeypatch.setattr(apertium_modes, "_find_data_directory", lambda: tmp_path)

    def install_modes(modes, packages=""):
        (tmp_path / "modes").mkdir()
        for name in modes.split():
            (tmp_path / "modes" / f"{name}.mode").touch()
        for name in packages.split():
            (tmp_path / name).mkdir()

    return install_modes


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("en", "es", ["eng-spa"]),
        ("en", "ca", ["eng-cat"]),
        ("en", "pt", ["eng-spa", "es-pt_BR"]),
        ("en", "pt-PT", ["eng-spa", "es-pt"]),
        ("it", "en", ["ita-spa", "spa-eng"]),
    ],
)
def test_a_direct_mode_is_preferred_to_the_best_connected_pivot(install, caplog, source, target, expected):
    install("eng-spa spa-eng spa-eng_US es-pt es-pt_BR spa-cat eng-cat cat-por ita-spa eng-spa-morph")
    assert [path.stem for path in find_modes(resolve_direction(source, target))] == expected
    assert not caplog.records


def test_a_region_without_a_mode_is_reported(install, caplog):
    install("pt-es")
    find_modes(resolve_direction("pt", "es-MX"))
    assert caplog.messages == ["Apertium has no variant for es-MX; translating into es"]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("es", "it", "apt-get install apertium apertium-spa-ita$"),
        ("es", "fr", "apt-get install apertium apertium-fr-es$"),
        ("en", "pt", "apt-get install apertium apertium-eng-spa$"),
        ("es", "de", "no pair for es to de; use --translator hf:MODEL, .*lexicon.*google"),
        ("ast", "es", "no pair for ast to es"),
    ],
)
def test_a_missing_pair_names_its_packages_or_the_other_translators(install, source, target, message):
    install("es-pt spa-ast", "apertium-es-pt apertium-spa-ast")
    with pytest.raises(UserError, match=message):
        find_modes(resolve_direction(source, target))


def test_a_missing_apertium_names_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="apt-get install apertium apertium-es-pt"):
        find_modes(resolve_direction("es", "pt"))
