"""The posts that models have picked for labelling, by their fingerprints."""

import numpy as np

from study.data.picks import Picks
from study.store.contract import Store
from study.store.format import Artifact, Tag

ROLE = {Tag.ROLE: "picks"}


def record_picks(store: Store, picks: Picks) -> None:
    with (
        store.running(store.start("Picks for labelling", tags=ROLE)) as run_id,
        store.files.writing(run_id) as folder,
    ):
        np.savez_compressed(folder / Artifact.PICKS, allow_pickle=False, **picks._asdict())


def stored_picks(store: Store) -> list[Picks]:
    """Return every batch in the store, whichever study's model picked it."""
    found = []
    for run in filter(store.files.is_intact, store.find(ROLE)):
        with store.files.reading(run, Artifact.PICKS) as file, np.load(file) as arrays:
            found.append(Picks(**arrays))
    return found
