"""One job, from its rows to the record that it leaves in its run."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from study.analysis.passage_sample import PASSAGES, passage_rows
from study.core.metrics import Floats, Ints
from study.core.soft_targets import SoftTargets
from study.data.disguised import DISGUISED, disguised_rows
from study.data.identity import SENTENCES
from study.data.task import FOLD, out_of_fold_models
from study.engine.probing import Probed, Probing
from study.engine.slots import Slot, peak_megabytes
from study.members.base import Family, Member
from study.members.kinds import KINDS
from study.members.learning import LEARNING
from study.members.rows import Outputs, Rows
from study.plan.job import LABELS, UNLABELLED
from study.store import records
from study.store.contract import Run, Store
from study.store.format import Artifact, Tag
from study.store.pretrained import local_family
from study.store.tasks import stored_rows
from study.store.trunks import states_folder

OtherPosts = dict[str, tuple[pd.DataFrame, Floats]]  # posts that are no split, with their probabilities


class Training:
    def __init__(self, store: Store, run: Run, slot: Slot, curves: records.Curves) -> None:
        self.store, self.run, self.slot, self.curves = store, run, slot, curves
        self.run_id, self.job = run.info.run_id, records.read_job(store, run)
        self.whole, self.unlabelled = stored_rows(store, self.job.inputs)
        self.data = self.job.part_of(self.whole)
        store.log_params(self.run_id, slot._asdict())
        store.log_inputs(self.run_id, self.job.task, self.whole, self.job.inputs)
        self.rows, self.ids = self._fitted_rows()
        self.derived = self._derived_posts()
        self.probing = Probing(self.job, self.data, self.rows)

    def train(self) -> None:
        started = time.process_time()
        with local_family(self.store, self.job) as family:
            member = self._member(family)
            donor = records.find_same_weights(self.store, self.run)
            held = self._adopt(member, donor) if donor else self._fit(member)
        outputs = self._answer(member, held)
        probed, others = self.probing.of(member, outputs), self._answer_derived(member)
        self.curves.add(0, {"processor_seconds": time.process_time() - started})  # with its part of a trunk's
        self.curves.flush()
        self._log_predictions(outputs, probed, others | self._with_fewer_rows(member, donor), held)
        if "features" in self.job.keeps:
            self._log_features(member, outputs, donor)
        if "weights" in self.job.keeps:
            with self.store.files.writing(self.run_id, Artifact.WEIGHTS) as folder:
                member.save(folder, with_trunk=False)
                if probed.probes:
                    probed.probes.save(folder)

    def _fitted_rows(self) -> tuple[Rows, list[str]]:
        """Return the rows that the job fits on, with its targets, and their ids."""
        job, data, unlabelled = self.job, self.data, self.unlabelled
        posts = {split: dict(rows[["id", "text"]]) for split, rows in data.splits.items()}
        posts[UNLABELLED] = {"id": [f"unlabelled-{n}" for n in range(len(unlabelled))], "text": unlabelled}
        ids, texts = (
            [cell for part in job.fits for cell in posts[part][column]] for column in ("id", "text")
        )
        if job.targets == LABELS:
            return Rows.of(texts, data.soft_targets(*job.fits)), ids
        weights = data.weights("train")  # an unlabelled post weighs what a usual row does
        weights = None if weights is None else np.pad(weights, (0, len(unlabelled)), "mean")
        shares = records.read_soft_labels(self.store, self.run, job)
        return Rows.of(texts, SoftTargets.of(shares, data.target, weights)), ids

    def _derived_posts(self) -> dict[str, pd.DataFrame]:
        """Make the posts that the member answers besides the splits: disguised copies, and passages."""
        job, whole, found = self.job, self.whole, {}
        if DISGUISED in job.answers and len(copies := disguised_rows(whole)):
            found[DISGUISED] = copies
        for split, name in PASSAGES.items():
            if job.check and split in job.answers and split in whole.splits:
                found[name] = passage_rows(job.check, whole, split)
        return found

    def _member(self, family: Family) -> Member[Any]:
        """Create the member, with access to the cached states of any trunk."""
        job, data, whole = self.job, self.data, self.whole
        member = KINDS[family.kind](family, len(data.labels), *self.slot).for_task(data.target, job.passages)
        if job.augmentation:
            member.augmentation = Rows(*job.augmentation.rows(whole))
        if job.trunk_key:
            splits = [*map(whole.texts, whole.splits), self.unlabelled if UNLABELLED in job.fits else ()]
            others = [*self.probing.texts, *(text for rows in self.derived.values() for text in rows["text"])]
            member.share(splits, states_folder(self.run.data.tags[Tag.COMMAND], job), others)
        return member

    def _fit(self, member: Member[Any]) -> Ints:
        """Fit the member, and return the positions of the rows that it held out."""
        started = time.monotonic()
        held = member.fit(self.rows, self.job.seeds, self.curves.add)
        self.curves.add(0, {"train_seconds": time.monotonic() - started})
        return held

    def _adopt(self, member: Member[Any], donor: Run) -> Ints:
        self.store.set_tags(self.run_id, {Tag.WEIGHTS_FROM: donor.info.run_id})
        self.curves.add(0, {"train_seconds": donor.data.metrics["train_seconds"]})
        with self.store.files.reading(donor, Artifact.WEIGHTS) as weights:
            return member.adopt(weights, len(self.rows), self.job.seeds)

    def _answer(self, member: Member[Any], held: Ints) -> dict[str, Outputs]:
        started = time.monotonic()
        unseen = {split: self.data.texts(split) for split in self.job.answers if split in self.data.splits}
        unseen["holdout"] = self.rows.take(held).texts
        outputs = {split: member.predict(texts) for split, texts in unseen.items()}
        seconds = time.monotonic() - started
        speed = sum(map(len, unseen.values())) / seconds
        costs = {"predict_seconds": seconds, "predict_rows_per_second": speed}
        self.curves.add(0, costs | {"peak_megabytes": peak_megabytes()})
        return outputs

    def _answer_derived(self, member: Member[Any]) -> OtherPosts:
        """Answer the derived posts, but none that comes from a row which the member has learnt."""
        found, models = {}, self.job.family.models(self.whole.folds)
        for name, rows in self.derived.items():
            if FOLD in rows:
                rows = rows[out_of_fold_models(rows, models) == self.job.fold]
            found[name] = rows, member.predict(list(rows["text"])).probabilities
        return found

    def _with_fewer_rows(self, member: Member[Any], donor: Run | None) -> OtherPosts:
        job, dev = self.job, self.data.splits["dev"]
        if LEARNING not in job.answers or not len(dev):
            return {}
        if donor and (known := records.read_arrays(self.store, donor, Artifact.PREDICTIONS, [LEARNING])):
            return {LEARNING: (dev, known[LEARNING])}
        models = 1 if job.fold is None else job.family.models(self.whole.folds)
        fewer = member.with_fewer_rows(self.rows, self.data.texts("dev"), job.seeds, models)
        return {} if fewer is None else {LEARNING: (dev, fewer.astype(np.float32))}

    def _log_predictions(
        self, outputs: Mapping[str, Outputs], probed: Probed, others: OtherPosts, held: Ints
    ) -> None:
        probabilities = {split: output.probabilities for split, output in outputs.items()}
        probabilities |= probed.probabilities
        splits = self.data.splits | {SENTENCES: self.probing.sentences}
        for name, (posts, answers) in others.items():
            splits[name], probabilities[name] = posts, answers
        answered, ids = replace(self.data, splits=splits), [self.ids[i] for i in held]
        records.log_predictions(self.store, self.run_id, answered, probabilities, ids, probed.probe_scores)

    def _log_features(self, member: Member[Any], outputs: Mapping[str, Outputs], donor: Run | None) -> None:
        splits = [split for split in self.data.splits if split in outputs]
        features = {split: np.asarray(outputs[split].features) for split in splits}
        if donor and "features" in donor.data.tags[Tag.KEEPS]:
            features |= records.read_arrays(self.store, donor, Artifact.FEATURES, ["train"])
        else:
            features["train"] = np.asarray(member.predict(self.rows.texts).features)
        records.log_features(self.store, self.run_id, features)
