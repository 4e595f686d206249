"""The bank of answers, as it is committed."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.bank.candidates import CANDIDATES, recipe_candidates
from benchmarks.bank.choosing import POWERS, best_order, best_powers, chosen
from benchmarks.bank.comparisons import by_table, left_out, vote_score
from benchmarks.bank.entries import Entry
from benchmarks.bank.fill import keys
from benchmarks.bank.simulation import MissingEntryError, Run
from benchmarks.bank.tables import FOLDER, TABLES, bank_table
from study.recipe.choices import Choices, Order


def test_an_entry_keeps_its_probabilities_to_a_few_percent(tmp_path):
    given = np.random.default_rng(0).dirichlet([0.5] * 4, 100)
    Entry({"test": given}, {"seconds": {"fit": 1.5}}).save(tmp_path / "entry.npz")
    found = Entry.load(tmp_path / "entry.npz")
    assert found.record == {"seconds": {"fit": 1.5}}
    assert found.probabilities["test"] == pytest.approx(given, rel=0.07, abs=1e-6)


def test_every_entry_is_of_a_candidate_as_it_is_now_and_fits_its_table():
    stored = [key for key in keys() if key.file.exists()]
    assert len(stored) == len(list(FOLDER.glob("*/*-*.npz"))) > 0
    for key in stored:
        entry, rows = Entry.load(key.file), np.load(FOLDER / key.table / "rows.npz")
        family = CANDIDATES[key.candidate].family
        assert family.model_validate(entry.record["family"]) == family
        sizes = {"test": len(rows["held"]), "dev": len(rows["train"]), "fold": sum(rows["folds"] == key.fold)}
        assert all(len(each) == sizes[split] for split, each in entry.probabilities.items())


@pytest.mark.parametrize(
    ("table", "families"),
    [
        ("ethos-300", "frozen-e5-base e5-base frozen-mpnet e5-small minilm"),
        ("emotion-2600", "frozen-e5-base e5-base e5-small frozen-mpnet minilm"),
        ("goemotions-10000", "e5-small frozen-e5-base e5-base frozen-mpnet minilm"),
        ("cold-600", "frozen-multi-mpnet chinese multi-minilm"),
        ("germeval-3000", "frozen-multi-mpnet german multi-minilm"),
        ("greek-2000", "frozen-multi-mpnet multi-minilm"),
    ],
)
def test_each_of_the_recipes_families_is_a_candidate(table, families):
    assert list(recipe_candidates(TABLES[table]).values()) == ["tfidf", *families.split()]


def test_a_third_of_the_tables_are_shifted_and_a_third_are_not_english():
    assert sum(table.shift is not None for table in TABLES.values()) >= len(TABLES) / 3
    assert sum(table.language != "en" for table in TABLES.values()) >= len(TABLES) / 3


def test_the_stored_answers_are_for_the_rows_that_a_table_loads(real_data):
    data, entry = bank_table("clinc-500"), Entry.load(FOLDER / "clinc-500/frozen-minilm-0.npz")
    for split, each in entry.probabilities.items():
        assert (each.argmax(1) == data.targets(split)).mean() > 0.8


def test_a_table_has_no_say_in_the_option_that_it_is_scored_with():
    scores = pd.DataFrame({"steady": [5, 5, 5], "lucky": [20, 4, 4]}, ["a", "b", "c"])
    assert left_out(scores).to_dict() == {"a": 5, "b": 4, "c": 4}


def test_a_table_counts_once_however_many_seeds_it_has(real_data):
    def scores(run):
        if run.table == "cold-600" and run.seed == 1:
            raise MissingEntryError(run)
        return {"seed": run.seed, "folds": len(run.folds)}

    found = by_table(scores, ["ethos-300", "cold-600", "greek-2000", "trac-eng-a-2000"])
    assert found.to_dict("list") == {"seed": [0.5, 0, 0.5, 0.5], "folds": [2, 1, 1, 2]}


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ([1.0, 1.2, 0.9, 1.1], ("large", "small")),
        ([6.0, -0.2, 0.3, -0.1], ("small", "large")),  # from one table alone
        ([0.02, 0.02, 0.02, 0.02], ("small", "large")),  # steady, but not worth a change
        ([1.0, 1.1], ("small", "large")),  # on too few tables
    ],
)
def test_an_order_gives_way_only_to_one_that_is_better_beyond_noise(gains, expected):
    stored = Order(languages=["en"], least_rows=0, families=["small", "large"])
    scores = pd.DataFrame({"small large": 70.0, "large small": np.add(70, gains)})
    assert best_order(stored, scores).families == expected


@pytest.mark.parametrize(
    ("stored", "gains", "expected"),
    [
        ({}, [1.0, 1.1, 0.9, 1.0], {"macro_f1": 0.5}),
        ({}, [2.0, -1.0, 1.5, -0.5], {}),
        ({"macro_f1": 0.5}, [-2.0, 1.0, -1.5, 0.5], {"macro_f1": 0.5}),
        ({"macro_f1": 0.5}, [-1.0, -1.1, -0.9, -1.0], {}),
    ],
)
def test_a_decision_gives_way_only_to_one_that_is_better_beyond_noise(stored, gains, expected):
    scores = pd.DataFrame(dict.fromkeys(POWERS, 60.0) | {"balanced": 70.0, 0.5: np.add(70, gains)})
    assert best_powers(stored, {"macro_f1": scores}) == expected


def test_the_stored_recipe_is_what_the_bank_chooses(real_data):
    assert chosen(Choices.load()) == Choices.load()


def test_a_second_seed_has_other_fine_tunes_and_the_same_frozen_encoders(real_data):
    first, second = (Run("ethos-300", seed).held_out(["frozen-minilm", "minilm"]) for seed in (0, 1))
    assert np.array_equal(first["frozen-minilm"], second["frozen-minilm"])
    assert not np.allclose(first["minilm"], second["minilm"], atol=0.05)


def test_a_replayed_plan_grows_with_the_time_and_the_speed_and_scores_more(real_data):
    run = Run("emotion-600")
    short, fast, long = (run.plan(run.recipe, *each) for each in ((80, 1), (80, 3), (3600, 1)))
    assert short == ["tfidf"] and len(short) < len(fast) < len(long) == len(run.recipe)
    assert vote_score(run, short) + 10 < vote_score(run, long)
