"""What dropping the terms of single posts costs the recipe's tf-idf member, on the bank's tables."""

from unittest.mock import patch

import numpy as np

from benchmarks.bank.candidates import CANDIDATES
from benchmarks.bank.tables import TABLES, bank_table
from study.members.kinds import KINDS
from study.members.rows import Rows, Seeds
from study.members.sparse import vocabulary
from study.members.sparse.tfidf import TfidfMember


def score(table: str) -> float:
    data, family = bank_table(table), CANDIDATES["tfidf"].family
    member = KINDS[family.kind](family, len(data.labels))
    member.fit(Rows(data.texts("train"), data.targets("train")), Seeds(0, 0, 0, 0))
    answers = member.predict(data.texts("test")).probabilities
    return 100 * data.target.score(data.targets("test"), answers, "macro_f1")


def main() -> None:
    shared = np.array(list(map(score, TABLES)))
    with patch.object(TfidfMember, "_keep"), patch.object(vocabulary, "without_identifiers", str):
        every = np.array(list(map(score, TABLES)))
    changes = shared - every
    print(
        f"Mean macro F1 on {len(TABLES)} tables: {every.mean():.1f} with every term, and {shared.mean():.1f} "
        f"without those of single posts. The change is {changes.mean():+.2f} with a standard error of "
        f"{changes.std(ddof=1) / len(TABLES) ** 0.5:.2f}, "
        f"and from {changes.min():+.1f} to {changes.max():+.1f}."
    )


if __name__ == "__main__":
    main()
