"""The models in the package, on texts that they were not trained on."""

import json
import subprocess
import sys

import pytest

from coref import Resolver
from coref.models.serialization import SHIPPED_MODELS, get_model_directory

EXAMPLES = [
    (
        "pt",
        "O João perdeu as chaves. A irmã dele achou-as.",
        "O João perdeu as chaves. A irmã do João achou as chaves.",
    ),
    ("es", "Marta compró un coche. Ella quiere venderlo.", "Marta compró un coche. Marta quiere vender el coche."),
]


@pytest.fixture(scope="module", params=["base", "fast"])
def resolver(request):
    return Resolver.load(request.param, device="cpu")


@pytest.mark.parametrize(("lang", "text", "expected"), EXAMPLES)
def test_both_languages_are_resolved(resolver, lang, text, expected):
    assert resolver(text, lang).resolved() == expected


@pytest.mark.parametrize("text", ["", " \n", "Maria", "Choveu muito.", "🙂"])
def test_a_text_with_nothing_to_resolve_is_unchanged(resolver, text):
    assert resolver(text, "pt").resolved() == text


def test_a_result_does_not_depend_on_its_batch(resolver):
    texts = ["A Ana viu o Rui. Ela chamou-o.", "O cão dormiu. Ele ressona."]
    expected = [resolver(text, "pt").document for text in texts]
    assert [result.document for result in resolver.pipe(texts, "pt")] == expected


def test_a_confidence_has_three_decimals_and_is_from_0_to_1(resolver):
    result = resolver("A Maria comprou um carro. Ela adora dirigi-lo.", "pt")
    confidences = [mention.confidence for entity in result.entities for mention in entity.mentions]
    assert len(confidences) == 4
    assert all(0 <= confidence == round(confidence, 3) <= 1 for confidence in confidences)


def test_the_default_model_needs_neither_transformers_nor_the_hub():
    script = """
import sys
sys.modules["transformers"] = sys.modules["huggingface_hub"] = None
from coref import Resolver
document = Resolver.load()("Ela viu o carro e comprou-o.", "pt").document
print(*(word.tags.upos for word in document.words if not word.empty))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["PRON", "VERB", "DET", "NOUN", "CCONJ", "VERB", "PRON", "PUNCT"]


def test_the_models_fit_a_100_mb_wheel_and_predict_in_ancoras_style():
    directories = list(map(get_model_directory, SHIPPED_MODELS))
    assert sum(file.stat().st_size for directory in directories for file in directory.iterdir()) < 95e6
    for directory in directories:
        manifest = json.loads((directory / "manifest.json").read_bytes())
        assert (sorted(manifest["languages"]), manifest["default_style"]) == (["es", "pt"], "conllu")
