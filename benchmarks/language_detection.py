"""Measure how often `check_language` refuses real text, with the right and with a wrong language code.

python benchmarks/language_detection.py [--samples N]
"""

import argparse
import json
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from coref.text.detection import check_language, detect_language
from xlembed.common.errors import UserError

DATA_DIRECTORY = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
WORD_COUNTS = (8, 15, 30, 60, 300)
CODE = "for item in items:\n    if item is not None and not self.done:\n        return await client.get(item)\n" * 5
VARIANTS: dict[str, Callable[[str], str]] = {
    "plain": str,
    "upper case": str.upper,
    "with code": lambda text: f"{text}\n\n```python\n{CODE}```\n\n{CODE}",
}
WRONG_CODES = {"pt": "es", "es": "pt", "ca": "es", "gl": "pt"}


def is_refused(text: str, language_code: str) -> bool:
    try:
        check_language(text, language_code)
    except UserError:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=40, help="excerpts per file and length")
    sample_count = parser.parse_args().samples
    rng = random.Random(0)
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for path in sorted((DATA_DIRECTORY / "raw-text").glob("*.jsonl")):
        code = path.name.partition(".")[0]
        texts = [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]
        for word_count in WORD_COUNTS:
            for _ in range(sample_count):
                words = rng.choice(texts).split(" ")
                start = rng.randrange(max(1, len(words) - word_count))
                excerpt = " ".join(words[start : start + word_count])
                detected = detect_language(excerpt, ("pt", "es", "ca", "gl"))
                counts[word_count].update(
                    {f"refused, {name}": is_refused(vary(excerpt), code) for name, vary in VARIANTS.items()}
                    | {"refused, wrong code": is_refused(excerpt, WRONG_CODES[code]), "excerpts": 1}
                    | {"detected": detected == code, "misdetected": detected not in (code, None)}
                )
    for word_count, row in counts.items():
        print(f"{word_count} words:", "; ".join(f"{name} {count:d}" for name, count in row.items()))


if __name__ == "__main__":
    main()
