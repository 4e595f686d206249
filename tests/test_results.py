from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def test_the_suites_recorded_answers_give_its_published_scores(real_data):
    from benchmarks.scores.suite import RESULTS, scored

    page = (DOCS / "results.md").read_text(encoding="utf-8")
    for run in pd.read_csv(RESULTS).itertuples():
        assert round(100 * float(scored(run.table, run.tool, run.limit).value), 1) == run.macro_f1
        assert f"{run.macro_f1} ({run.low} to {run.high}), {run.seconds} s" in page


def test_the_shared_tasks_recorded_scores_are_the_published_ones():
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    for run in pd.read_csv(DOCS / "results/shared-tasks.csv").itertuples():
        assert f"| `{run.task}` | {run.score:.1f} ({run.low:.1f} to {run.high:.1f}) |" in page
        assert f"| {run.linear:.1f} | {run.plain_linear:.1f} |" in page


def test_the_banks_replay_gives_the_published_means(real_data, capsys):
    from benchmarks.bank.replay import main
    from benchmarks.bank.tables import TABLES

    main([])
    rows = [row for table in capsys.readouterr().out.split("\n\n") for row in table.splitlines()[2:]]
    means = [row.split("|", 2)[2] for row in rows if row.split()[1] not in TABLES]
    page = (DOCS / "results/recipe.md").read_text(encoding="utf-8")
    assert len(means) > 20
    assert [cells for cells in means if cells not in page] == []


def test_the_packed_members_give_the_published_tables(real_data):
    from benchmarks.paper import analysed, score_table, size_table

    page = (DOCS / "results.md").read_text(encoding="utf-8")
    tasks = {name: task for name, (_, task) in analysed(DOCS / "results/members").items()}
    assert score_table(tasks) in page
    assert size_table(tasks) in page
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    for system in ("bert/soft", "linear", "all/family"):
        scores = (f"{100 * task['systems'][system]['test']['weighted_f1']:.1f}" for task in tasks.values())
        assert f"| {' | '.join(scores)} |" in readme


def test_the_packed_searches_give_the_published_table_of_six_tasks(real_data, tmp_path, capsys):
    from benchmarks.six_tasks import main

    main(["--figure", str(tmp_path / "sizes.svg")])
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert len(rows) == 2 + 6
    assert "\n".join(rows) in (DOCS / "results.md").read_text(encoding="utf-8")


def test_the_packed_search_with_bert_base_gives_the_published_trials(capsys):
    from benchmarks.search import main

    main([])
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert len(rows) == 2 + 8 + 2
    assert "\n".join(rows) in (DOCS / "results.md").read_text(encoding="utf-8")
