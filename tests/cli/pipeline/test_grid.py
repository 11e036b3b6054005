import csv
from collections import Counter

import pytest
from xlcoref.pipeline.run import run

from xlembed.common.errors import UserError

GRID = """
[grid]
seeds = [0, 1]
[grid.changes]
base = {}
same = {}
all_one.convert.copy.source = "merged.conll"
"""


def test_grid_writes_tables_with_paired_tests_and_a_plot(write_pipeline, write_corpus):
    write_corpus("merged.conll", "1111")
    report = run(write_pipeline(GRID))
    assert len(report.outcomes) == 4
    markdown, table, latex, image = report.files

    base, same, merged = csv.DictReader(table.read_text().splitlines())
    assert (base["conll"], base["p_value"], base["seeds"]) == ("100.0", "", "2")
    assert (same["difference"], same["p_value"]) == ("0.0", "1.0")
    assert float(merged["conll"]) == pytest.approx((80 + 200 / 3 + 400 / 9) / 3)
    assert float(merged["p_value"]) < 0.01
    assert r"| test | all\_one | 100.0 | 80.0 | 66.7 | 44.4 | 63.7 | 0.0 | 63.7 to 63.7 | -36.3" in markdown.read_text()
    assert r"test & all\_one & 100.0 & 80.0" in latex.read_text()
    assert r"95\% interval" in latex.read_text()
    assert image.read_bytes().startswith(b"\x89PNG")

    reordered = run(write_pipeline(GRID, name="other.toml"), output=table.parent, variants=["all_one", "base"])
    assert {result.status for result in reordered.outcomes} == {"up to date"}
    assert reordered.rows[1].difference.difference == pytest.approx(36.3, abs=0.05)


def test_variants_and_seeds_share_unchanged_steps(write_pipeline):
    path = write_pipeline("""
[align.aligned]
source = "gold.conll"
target = "gold.conll"
[train.model]
vectors = "@aligned"
train = [["pt", "gold.conll"]]
[distill.student]
teacher = "@model"
init = "@model"
text = [["pt", "gold.conll"]]
config.batch_words = 100
[predict.predicted]
inputs = "gold.conll"
model = "@student"
[grid]
seeds = [0, 1, 2]
variants = ["base", "pca", "more", "pca+more"]
[grid.changes]
base.score.test.predicted = "@predicted"
pca = { align.aligned.abtt = 3, score.test.predicted = "@predicted" }
more = { train.model.pretrain = [["pt", "@copy"]], score.test.predicted = "@predicted" }
""")
    steps = [result.step for result in run(path, dry_run=True).outcomes]
    assert Counter(step.stage.name for step in steps) == {
        "align": 2,
        "convert": 1,
        "train": 12,
        "distill": 12,
        "predict": 12,
        "score": 12,
    }
    assert len({step.output for step in steps}) == len(steps)
    assert Counter(step.options["seed"] for step in steps if step.stage.trains_model) == {0: 8, 1: 8, 2: 8}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\nseed = [1]", "did you mean 'seeds'"),
        ("[grid]", "one or more variants"),
        ("[grid]\nseeds = [1, 1]\nchanges.a = {}", "seeds, without duplicates"),
        ('[grid]\nvariants = ["base+PAC"]\nchanges = { base = {}, PCA = {} }', "did you mean 'PCA'"),
        ("[grid.changes]\na.convert.cpy.plain = true", "unknown convert step 'cpy'"),
        ("[grid.changes]\na.convert.copy.plan = true", "did you mean 'plain'"),
        ('[grid.changes]\n"=1" = {}', "invalid name"),
        ('[grid]\nscores = ["copy"]\nchanges.a = {}', "unknown score step 'copy'"),
    ],
)
def test_invalid_grid_raises_a_specific_error(write_pipeline, text, message):
    with pytest.raises(UserError, match=message):
        run(write_pipeline(text))
