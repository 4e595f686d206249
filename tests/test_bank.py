"""The bank of answers, as it is committed."""

import numpy as np
import pytest

from benchmarks.bank.candidates import CANDIDATES
from benchmarks.bank.entries import Entry
from benchmarks.bank.fill import keys
from benchmarks.bank.tables import FOLDER, TABLES, bank_table


def test_an_entry_keeps_its_probabilities_to_a_few_percent(tmp_path):
    answers = np.random.default_rng(0).dirichlet([0.5] * 4, 100)
    Entry({"test": answers}, {"seconds": {"fit": 1.5}}).save(tmp_path / "entry.npz")
    found = Entry.load(tmp_path / "entry.npz")
    assert found.record == {"seconds": {"fit": 1.5}}
    assert found.probabilities["test"] == pytest.approx(answers, rel=0.07, abs=1e-6)


def test_every_entry_is_of_a_candidate_as_it_is_now_and_fits_its_table():
    stored = [key for key in keys() if key.file.exists()]
    assert len(stored) == len(list(FOLDER.glob("*/*-*.npz"))) > 0
    for key in stored:
        entry, rows = Entry.load(key.file), np.load(FOLDER / key.table / "rows.npz")
        family = CANDIDATES[key.candidate].family
        assert family.model_validate(entry.record["family"]) == family
        sizes = {"test": len(rows["held"]), "dev": len(rows["train"]), "fold": sum(rows["folds"] == key.fold)}
        assert all(len(answers) == sizes[split] for split, answers in entry.probabilities.items())


def test_a_third_of_the_tables_are_shifted_and_a_third_are_not_english():
    assert sum(table.shift is not None for table in TABLES.values()) >= len(TABLES) / 3
    assert sum(table.language != "en" for table in TABLES.values()) >= len(TABLES) / 3


def test_the_stored_answers_are_for_the_rows_that_a_table_loads(real_data):
    data, entry = bank_table("clinc-500"), Entry.load(FOLDER / "clinc-500/frozen-minilm-0.npz")
    for split, answers in entry.probabilities.items():
        assert (answers.argmax(1) == data.targets(split)).mean() > 0.8
