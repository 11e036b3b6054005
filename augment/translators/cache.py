"""The SQLite cache that all translators share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from filelock import FileLock

from augment.translators.base import Translation, Translator
from xlembed.common.errors import UserError

FORMAT_VERSION = 1
CACHE_FILE_NAME = "translations.sqlite"
LOCK_TIMEOUT_SECONDS = 600

_CREATE_SQL = f"""
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE translations (
        translator TEXT, version TEXT, source TEXT, target TEXT, text TEXT, translation TEXT, links TEXT,
        PRIMARY KEY (translator, version, source, target, text)
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
# A batch is passed as one JSON value, because every row-by-row step would have to reacquire the GIL.
_SELECT_SQL = """
    SELECT json_group_array(json_array(text, translation, json(links))) FROM translations
    WHERE (translator, version, source, target) = (?, ?, ?, ?) AND text IN (SELECT value FROM json_each(?))
"""
_INSERT_SQL = """
    INSERT OR IGNORE INTO translations
    SELECT ?, ?, ?, ?, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
    FROM json_each(?)
"""


@dataclass(frozen=True)
class TranslationCache:
    """The cached translations under one `key`. Concurrent runs may share the file at `path`."""

    path: Path
    key: tuple[str, str, str, str]
    """The translator's name and version, and the two languages."""

    def translate(
        self, texts: Iterable[str], translator: Translator, stop_event: Event | None = None
    ) -> dict[str, Translation]:
        """Return the translations of `texts`, calling `translator` on cache misses until `stop_event` is set.

        Each batch is stored as it arrives. Failures are omitted and not stored, so that a rerun retries them.
        Raises `UserError` if the file is corrupt or has a newer format version.
        """
        unique_texts = [text for text in dict.fromkeys(texts) if text.strip()]
        translations = self.get(unique_texts) if unique_texts else {}
        if misses := [text for text in unique_texts if text not in translations]:
            for batch in translator.translate(misses):
                successes = {text: translation for text, translation in batch.items() if translation.text.strip()}
                self.put(successes)
                translations |= successes
                if stop_event and stop_event.is_set():
                    break
        return translations

    def get(self, texts: Iterable[str]) -> dict[str, Translation]:
        """Return the cached translation of each of `texts` that has one."""
        with self._open_connection() as connection:
            (rows,) = connection.execute(_SELECT_SQL, (*self.key, json.dumps(list(texts)))).fetchone()
        return {text: Translation(translation, links) for text, translation, links in json.loads(rows)}

    def put(self, translations: Mapping[str, Translation]) -> None:
        """Store `translations` in one transaction."""
        rows = [(text, translation.text, translation.links) for text, translation in translations.items()]
        with self._open_connection() as connection:
            connection.execute(_INSERT_SQL, (*self.key, json.dumps(rows, separators=(",", ":"))))

    @contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=LOCK_TIMEOUT_SECONDS, autocommit=True)) as connection:
                with FileLock(f"{self.path}.lock"):  # SQLite's busy timeout does not cover changing the journal mode
                    (version,) = connection.execute("PRAGMA user_version").fetchone()
                    if version == 0:
                        connection.executescript(_CREATE_SQL)
                if version > FORMAT_VERSION:
                    problem = f"the cache has format version {version}, and the latest supported is {FORMAT_VERSION}"
                    raise UserError(f"{problem}; upgrade xlcoref", self.path)
                yield connection
        except sqlite3.DatabaseError as error:
            hint = "check the disk, or delete the file, or set XLCOREF_CACHE to another directory"
            raise UserError(f"the translation cache cannot be used ({error}); {hint}", self.path) from None
