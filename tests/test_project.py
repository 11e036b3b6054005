import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
HEAVY_MODULES = {"faiss", "matplotlib", "numpy", "scipy", "spacy", "torch", "transformers"}


@pytest.mark.parametrize("entry_point", PROJECT["project"]["scripts"].values())
def test_help_imports_no_heavy_module(entry_point):
    script = f"""
import sys
from {entry_point.replace(":", " import ")} as main
for command in [[], *([name] for name in main.commands)]:
    main([*command, "--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "Usage:" in process.stdout
    assert not HEAVY_MODULES & set(process.stderr.split())


def test_each_set_of_changes_has_its_own_version():
    # The runner reruns steps only when the version changes, so each release needs its own.
    releases = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    version = PROJECT["project"]["version"]
    assert releases[0] in (version, "Unreleased")
    assert version not in releases[1:]


def test_wheel_contains_every_package_file(tmp_path):
    expected = set()
    for package, directory in PROJECT["tool"]["setuptools"]["package-dir"].items():
        copy = shutil.copytree(
            ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
        files = (file.relative_to(copy) for file in copy.rglob("*") if file.is_file())
        expected |= {Path(*package.split("."), file).as_posix() for file in files}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, capture_output=True, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
