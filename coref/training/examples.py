"""Assembly of a run's dev corpora and training examples."""

import logging
from dataclasses import replace
from pathlib import Path

from coref.corpus.overlap import find_near_duplicates
from coref.inference.predictor import Predictor
from coref.models.example import ModelInput
from coref.models.modules.tagger import NO_TAG
from coref.training.adaptation import build_rehearsal_examples, ignore_unlabelled_kinds
from coref.training.data import TrainingExample, build_examples, build_treebank_examples
from coref.training.request import ValidatedRequest
from coref.training.teacher import Teacher, build_case_variants, select_passages
from xlembed.common.progress import Progress

logger = logging.getLogger(__name__)


def split_corpora(run: ValidatedRequest, teacher: Teacher | None) -> ValidatedRequest:
    """Return `run` with a dev corpus, held out if none was given, and with tokens only in its raw texts.

    Without `--train`, the dev corpus is a part of the first text, labelled by `teacher`.
    """
    corpora = {role: list(role_corpora) for role, role_corpora in run.corpora.items()}
    corpora["text"] = [text if text.documents[0].text else text.strip_annotations() for text in corpora["text"]]
    role = "train" if corpora["train"] else "text"
    first = corpora[role][0]
    eligible = [index for index, document in enumerate(first.documents) if document.entities or role == "text"]
    if not corpora["dev"] and (parts := first.hold_out(eligible)):
        corpora[role][0], dev = parts
        if teacher and role == "text":
            options = teacher.predictor.resolve_options(dev.language)
            documents = [teacher.predictor.predict(document, options) for document in dev.documents]
            dev = replace(dev, format="conllu", documents=documents)
        corpora["dev"] = [dev] if any(document.entities for document in dev.documents) else []
        logger.info("no --dev corpus: %d documents of %s are held out", len(dev.documents), dev.path)
    training_documents = [*corpus.documents for corpus in corpora["train"] + corpora["pretrain"]]
    for duplicate in find_near_duplicates(training_documents, [*corpus.documents for corpus in corpora["dev"]]):
        logger.warning("%s", duplicate)
    return replace(run, corpora=corpora)


def assemble_examples(
    run: ValidatedRequest, predictor: Predictor, teacher: Teacher | None, parent: Teacher | None, progress: Progress
) -> dict[str, list[list[TrainingExample]]]:
    """Return the corpora of examples for each value of `Phase.corpora`.

    Treebanks, the text that `teacher` labels and the rehearsal of the `--init` model `parent` join the `train` corpora.
    """
    config, metadata = run.config, predictor.metadata
    examples: dict[str, list[list[TrainingExample]]] = {"train": [], "pretrain": []}
    for role, corpora in examples.items():
        for corpus in run.corpora[role]:
            parser = predictor.get_parser(corpus.language.code) if config.mentions == "rules" else None
            corpora.append(build_examples(corpus, parser))
            if parent and config.unlabelled_kinds == "ignored":
                corpora[-1] = ignore_unlabelled_kinds(corpora[-1])
    examples["train"] += [build_treebank_examples(corpus, metadata.default_style) for corpus in run.corpora["treebank"]]
    if teacher:
        examples["train"] += _label_texts(run, teacher, examples["train"], progress)
    elif parent and config.rehearsal and parent.predictor.metadata.mentions == config.mentions == "predicted":
        styles = {example.style for corpus in examples["train"] + examples["pretrain"] for example in corpus}
        pairs = list(zip(run.corpora["train"], examples["train"], strict=False))
        examples["train"] += [build_rehearsal_examples(parent, *pair, styles, progress) for pair in pairs]
    examples = {role: list(filter(None, corpora)) for role, corpora in examples.items()}
    return examples | {"both": examples["train"] + examples["pretrain"]}


def _label_texts(
    run: ValidatedRequest, teacher: Teacher, gold_corpora: list[list[TrainingExample]], progress: Progress
) -> list[list[TrainingExample]]:
    """Return the examples of each raw text with the labels of `teacher`.

    A text that is also a `--train` corpus keeps its gold labels. Its examples in `gold_corpora` gain the teacher's word
    states, and its tags where they have none.
    """
    metadata, network = teacher.predictor.metadata, run.config.network

    def label_inputs(inputs: list[ModelInput]) -> list[TrainingExample]:
        labelled = teacher.label_inputs(inputs, metadata.default_style, progress)
        if network.state_loss and network.width == metadata.network.width:
            return labelled
        return [example._replace(labels=replace(example.labels, teacher_states=None)) for example in labelled]

    texts = {(Path(text.path).resolve(), text.language.code): text for text in run.corpora["text"]}
    for corpus, gold in zip(run.corpora["train"], gold_corpora, strict=False):
        if texts.pop((Path(corpus.path).resolve(), corpus.language.code), None):
            for index, example in enumerate(label_inputs(corpus.strip_annotations().inputs)):
                labels = gold[index].labels
                tags = labels.tags.where(labels.tags != NO_TAG, example.labels.tags)
                labels = replace(labels, tags=tags, teacher_states=example.labels.teacher_states)
                gold[index] = gold[index]._replace(labels=labels)
    corpora = map(label_inputs, select_passages(list(texts.values()), run.request.max_words))
    return [corpus + build_case_variants(corpus) for corpus in corpora]
