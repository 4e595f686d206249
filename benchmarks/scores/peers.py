"""What a practitioner would write in the same time: each peer fits on train and answers the test posts."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import precision
from benchmarks.scores import outside
from benchmarks.scores.outside import BATCH, LENGTH, most_epochs, schedule, spare_vocabulary, suffices
from benchmarks.tables import encoders_by_size
from study.core.metrics import Ints
from study.recipe.facts import language_of

Answer = tuple[Ints, str]  # the test posts' classes, and the settings that the peer came to
Peer = Callable[[list[str], Ints, list[str], float], Answer]  # the last argument is its seconds
PROBE = 112  # posts


def _head(strengths: Any) -> GridSearchCV:
    model = LogisticRegression(class_weight="balanced", max_iter=500)
    return GridSearchCV(model, {"C": strengths}, scoring="f1_macro", cv=5)


def tfidf(train: list[str], targets: Ints, test: list[str], limit: float) -> Answer:
    features = make_union(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), min_df=2, sublinear_tf=True),
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
    )
    model = make_pipeline(features, _head([1, 4, 16, 64])).fit(train, targets)
    return model.predict(test), f"C {model[-1].best_estimator_.C:g}"


def frozen(train: list[str], targets: Ints, test: list[str], limit: float) -> Answer:
    """The best by cross-validation of the base encoders whose pass fits, or else the small one."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    @torch.inference_mode()
    def means(encoder: Any, texts: list[str]) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(encoder.name_or_path)
        posts = tokenizer(texts, truncation=True, max_length=LENGTH)["input_ids"]
        order, parts = np.argsort([len(post) for post in posts]), []
        for start in range(0, len(texts), BATCH):
            batch = [posts[at] for at in order[start : start + BATCH]]
            inputs = tokenizer.pad({"input_ids": batch}, return_tensors="pt")
            mask = inputs["attention_mask"][..., None]
            parts.append((encoder(**inputs).last_hidden_state.float() * mask).sum(1) / mask.sum(1))
        return torch.cat(parts).numpy()[np.argsort(order)]

    language, deadline = language_of(train), time.monotonic() + limit
    large, small = _tuned_encoders(language)
    bases = [encoders_by_size(language)["sentence"]]
    if language:
        bases.append(large)
    fitted: dict[str, Any] = {}
    for name in (*bases, small):
        if name == small and fitted:
            break
        encoder, started = AutoModel.from_pretrained(name, dtype=precision()).eval(), time.monotonic()
        parts = [means(encoder, train[: 4 * PROBE])]
        rest = (time.monotonic() - started) * (len(train + test) / len(parts[0]) - 1)
        if name == small or time.monotonic() + rest < deadline:
            parts += [means(encoder, train[4 * PROBE :])] if train[4 * PROBE :] else []
            head = make_pipeline(StandardScaler(), _head(np.logspace(-4, 0, 9)))
            fitted[name] = encoder, head.fit(np.concatenate(parts), targets)
    name = max(fitted, key=lambda name: fitted[name][1][-1].best_score_)
    encoder, head = fitted[name]
    return head.predict(means(encoder, test)), f"{name}, C {head[-1].best_estimator_.C:.2g}"


def _tuned_encoders(language: str | None) -> tuple[str, str]:
    """The base and the small encoder that our own recipe fine-tunes."""
    names = encoders_by_size(language)
    return names["large"], names.get("medium", names["small"])


def trainer(train: list[str], targets: Ints, test: list[str], limit: float) -> Answer:
    """The base encoder if it has time to train, and else the small one."""
    import transformers

    language = language_of(train)
    for name, rate in zip(_tuned_encoders(language), (4e-5, 1e-4), strict=True):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        posts, unseen = (
            tokenizer(texts, truncation=True, max_length=LENGTH)["input_ids"] for texts in (train, test)
        )
        rows = [{"input_ids": post, "label": int(label)} for post, label in zip(posts, targets, strict=True)]
        # The sampler doesn't group so few posts by length, so they are put in order here.
        sample = sorted(rows[:: len(rows) // PROBE][:PROBE], key=lambda row: len(row["input_ids"]))
        _trained(name, sample, targets, rate, 2, "sequential", clock := _step_clock())
        step = clock.seconds()
        room = limit - step * len(test) / BATCH / 4  # less the time to answer
        if suffices(room / step * BATCH / len(rows), len(rows), targets.max() + 1):
            break
    fitted = _trained(name, rows, targets, rate, most_epochs(len(rows)), "group_by_length", schedule(room))
    order = np.argsort([len(post) for post in unseen])
    fitted.args.train_sampling_strategy = "sequential"
    logits = fitted.predict([{"input_ids": unseen[at]} for at in order]).predictions
    return logits.argmax(1)[np.argsort(order)], f"{name}, {fitted.state.epoch:.1f} epochs"


def _step_clock() -> Any:
    """A `Trainer`'s callback, whose `seconds()` is a step's mean time in the second of two epochs.

    The first is slower, as torch builds a kernel for each new shape.
    """
    from transformers import TrainerCallback

    ends: list[float] = []

    class Clock(TrainerCallback):
        def on_step_end(self, *args: Any, **options: Any) -> None:
            ends.append(time.monotonic())

        def seconds(self) -> float:
            return float(np.diff(ends)[-len(ends) // 2 :].mean())

    return Clock()


def _trained(
    name: str, rows: list[Any], targets: Ints, rate: float, epochs: int, order: str, callback: Any
) -> Any:
    """With balanced classes."""
    import torch
    import transformers

    weights = torch.tensor(len(targets) / np.bincount(targets) / (targets.max() + 1), dtype=torch.float32)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(weights))
    spare_vocabulary(model)
    with TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(
            folder,
            num_train_epochs=epochs,
            learning_rate=rate,
            per_device_train_batch_size=BATCH,
            per_device_eval_batch_size=BATCH,
            train_sampling_strategy=order,
            bf16=precision() == "bfloat16",
            use_cpu=True,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        fitted = transformers.Trainer(
            model,
            settings,
            train_dataset=rows,
            callbacks=[callback],
            processing_class=transformers.AutoTokenizer.from_pretrained(name),
            compute_loss_func=lambda outputs, labels, **_: torch.nn.functional.cross_entropy(
                outputs.logits, labels, weights
            ),
        )
        fitted.train()
    return fitted


def _outside(name: str, train: list[str], targets: Ints, test: list[str], limit: float) -> Answer:
    """In the Python that SETFIT_PYTHON or AUTOGLUON_PYTHON names."""
    language = language_of(train)
    base, small = _tuned_encoders(language)
    base = encoders_by_size(language)["sentence"] if name == "setfit" else base
    job = {"train": train, "targets": targets.tolist(), "test": test, "limit": limit}
    with TemporaryDirectory() as folder:
        file = Path(folder, "job.json")
        file.write_text(json.dumps(job | {"encoders": [base, small], "bfloat16": precision() == "bfloat16"}))
        python = os.environ[f"{name.upper()}_PYTHON"]
        subprocess.run([python, "-P", outside.__file__, name, file], cwd=folder, check=True)
        numbers, settings = json.loads(file.read_bytes())
    return np.array(numbers), settings


PEERS: dict[str, Peer] = {"tfidf": tfidf, "frozen": frozen, "trainer": trainer} | {
    name: partial(_outside, name) for name in outside.PEERS
}
