import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from augment.translators.base import Translation
from augment.translators.cache import TranslationCache
from xlembed.common.errors import UserError

KEY = ("upper", "1", "es", "pt")
SCRIPT = """
import os, sys
from pathlib import Path
from augment.translators.base import Translation
from augment.translators.cache import TranslationCache

class UpperCaseTranslator:
    def translate(self, texts):
        for text in texts:
            if text == sys.argv[2]:
                os.kill(os.getpid(), 9)
            yield {text: Translation(text.upper())}

texts = [f"text {number}" for number in range(40)]
translations = TranslationCache(Path(sys.argv[1]), ("upper", "1", "es", "pt")).translate(texts, UpperCaseTranslator())
assert [translations[text].text for text in texts] == [text.upper() for text in texts]
"""
TEXTS = [f"text {number}" for number in range(40)]


class UpperCaseTranslator:
    def __init__(self):
        self.requested = []

    def translate(self, texts):
        self.requested += texts
        yield {text: Translation("" if text == "fails" else text.upper(), [[0, 1, 0, 1]]) for text in texts}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "translations.sqlite"


def test_only_failures_are_translated_again(path):
    translator = UpperCaseTranslator()
    first = TranslationCache(path, KEY).translate(["a", "b", "a", "fails", ""], translator)
    assert TranslationCache(path, KEY).translate(["b", "a", "fails"], translator) == first
    assert translator.requested == ["a", "b", "fails", "fails"]


@pytest.mark.parametrize("field_index", range(4))
def test_each_part_of_the_key_separates_translations(path, field_index):
    TranslationCache(path, KEY).put({"a": Translation("A")})
    assert TranslationCache(path, (*KEY[:field_index], "other", *KEY[field_index + 1 :])).get(["a"]) == {}


def test_sql_and_json_syntax_is_stored_as_text(path):
    texts = ["'); DROP TABLE translations; --", '["a"]', "1", "null", "=1+1", "a\\u0000", "a\0b", "a\0c", "😀 %"]
    TranslationCache(path, KEY).put({text: Translation(text, []) for text in texts})
    assert TranslationCache(path, KEY).get(texts) == {text: Translation(text, []) for text in texts}


def test_a_killed_run_resumes_from_the_cache(path):
    assert subprocess.run([sys.executable, "-c", SCRIPT, path, "text 25"], check=False).returncode == -signal.SIGKILL
    translator = UpperCaseTranslator()
    TranslationCache(path, KEY).translate(TEXTS, translator)
    assert translator.requested == TEXTS[25:]


def test_concurrent_runs_share_one_new_cache(path):
    processes = [subprocess.Popen([sys.executable, "-c", SCRIPT, path, "never"]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("SELECT count(*) FROM translations").fetchall() == [(len(TEXTS),)]


def test_a_cache_of_format_version_1_opens(path):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "cache-v1.sqlite", path)
    assert TranslationCache(path, ("lexicon", "1", "es", "pt")).get(["el perro"]) == {
        "el perro": Translation("o cão", [[0, 2, 0, 1], [3, 8, 2, 5]])
    }


def test_a_newer_cache_is_refused(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match=r"format version 99.*upgrade"):
        TranslationCache(path, KEY).get(["a"])


def test_a_corrupt_cache_error_names_the_fix(path):
    path.write_text("not a database" * 20)
    with pytest.raises(UserError, match=r"translations\.sqlite: .*delete the file"):
        TranslationCache(path, KEY).get(["a"])
