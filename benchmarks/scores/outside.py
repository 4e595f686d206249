"""The peers that run in an environment of their own: `python outside.py PEER JOB.json` adds answers to JOB.

Nothing here may import the product.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

LENGTH, BATCH, PROBE = 128, 16, 64
FEWEST_STEPS = 30  # of SetFit's, below which the small encoder gets the time
MOST_STEPS = 2000  # of SetFit's
WARMUP = 0.1  # of the training
STEP = 3.5  # forward passes that training on a post costs
Answer = tuple[list[int], str]


def setfit(
    train: list[str], targets: list[int], test: list[str], encoders: list[str], limit: float
) -> Answer:
    """The base sentence encoder if it has time to train, and else the small one."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    for name in encoders:
        post = _seconds_a_post(name, train)
        room = limit - post * (len(train) + len(test))
        if room > FEWEST_STEPS * 2 * BATCH * STEP * 2 * post:  # pairs, about half of them padding
            break
    model = SetFitModel.from_pretrained(name, head_params={"class_weight": "balanced", "max_iter": 500})
    model.model_body.max_seq_length = LENGTH
    spare_vocabulary(model.model_body[0].auto_model)
    with TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            batch_size=BATCH,
            max_steps=MOST_STEPS,
            max_length=LENGTH,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        rows = Dataset.from_dict({"text": train, "label": targets})
        trainer = Trainer(model, settings, rows, callbacks=[schedule(room)])
        trainer.train_embeddings(train, targets)
    steps = trainer.st_trainer.state.global_step
    model.model_head.fit(model.encode(train), targets)
    return model.predict(test, as_numpy=True).tolist(), f"{name}, {steps} steps"


def autogluon(
    train: list[str], targets: list[int], test: list[str], encoders: list[str], limit: float
) -> Answer:
    """The base encoder if it has time to train, and else the small one. Its schedule is cut to the time."""
    import pandas as pd
    from autogluon.multimodal import MultiModalPredictor
    from torch.nn.modules.module import register_module_forward_pre_hook
    from transformers import PreTrainedModel

    # It builds its own model, and has no setting that freezes a part of a text encoder.
    register_module_forward_pre_hook(
        lambda module, _: spare_vocabulary(module) if isinstance(module, PreTrainedModel) else None
    )
    for name in encoders:
        post = 1.5 * _seconds_a_post(name, train)  # it doesn't sort posts by length
        room = limit - post * len(test)
        if suffices(epochs := room / (STEP * post * len(train)), len(train), max(targets) + 1):
            break
    epochs = min(max(round(epochs), 1), most_epochs(len(train)))
    settings = {
        "model.names": ["hf_text"],
        "model.hf_text.checkpoint_name": name,
        "model.hf_text.max_text_len": LENGTH,
        "model.hf_text.pooling_mode": "mean",
        "model.hf_text.text_trivial_aug_maxscale": 0,  # it would download NLTK's data
        "optim.max_epochs": epochs,
        "env.batch_size": BATCH,
        "env.per_gpu_batch_size": 8,
        "env.num_workers": 0,
        "env.num_workers_inference": 0,
    }
    with TemporaryDirectory() as folder:
        predictor = MultiModalPredictor(
            "label",
            "multiclass" if max(targets) > 1 else "binary",
            eval_metric="f1_macro",
            path=f"{folder}/model",
            verbosity=1,
            enable_progress_bar=False,
        )
        rows, limit = pd.DataFrame({"text": train, "label": targets}), max(int(room), 30)
        predictor.fit(rows, time_limit=limit, hyperparameters=settings, column_types={"text": "text"})
        return predictor.predict(pd.DataFrame({"text": test})).tolist(), f"{name}, up to {epochs} epochs"


def spare_vocabulary(encoder: Any) -> None:
    """On a CPU, updating a multilingual encoder's word vectors would take most of each step."""
    words = encoder.get_input_embeddings()
    words.requires_grad_(words.num_embeddings < 100_000)


def schedule(seconds: float) -> Any:
    """A `Trainer`'s callback. The rate warms up and decays by the clock, unless the steps end first."""
    import numpy as np
    from transformers import TrainerCallback

    started = time.monotonic()

    class Schedule(TrainerCallback):
        def on_step_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
            done = max((time.monotonic() - started) / seconds, (state.global_step + 0.5) / state.max_steps)
            for group in parts["optimizer"].param_groups:
                group["lr"] = group["initial_lr"] * np.interp(done, [0, WARMUP, 1], [0, 1, 0]).item()
            control.should_training_stop = done >= 1

    return Schedule()


def suffices(epochs: float, rows: int, classes: int) -> bool:
    """Whether that much of a base encoder is likelier to win than a small one with eight times as much."""
    return epochs >= 1 and epochs * rows / BATCH >= max(75, 5 * classes)


def most_epochs(rows: int) -> int:
    return max(5, 1000 * BATCH // rows)


def _seconds_a_post(name: str, texts: list[str]) -> float:
    """In a forward pass over batches of like length."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    sample = sorted(texts[:: len(texts) // PROBE][:PROBE], key=len)
    options = {"padding": True, "truncation": True, "max_length": LENGTH, "return_tensors": "pt"}
    batches = [tokenizer(sample[at : at + 8], **options) for at in range(0, PROBE, 8)]
    with torch.inference_mode():
        for _ in range(2):  # the first pass builds a kernel for each shape
            started = time.monotonic()
            for batch in batches:
                encoder(**batch)
    return (time.monotonic() - started) / PROBE


PEERS = {"setfit": setfit, "autogluon": autogluon}

if __name__ == "__main__":
    import torch

    job = json.loads((file := Path(sys.argv[2])).read_bytes())
    # Neither peer has a setting for bfloat16 on a CPU. Cached casts would hide the weights' updates.
    with torch.autocast("cpu", torch.bfloat16, enabled=job.pop("bfloat16"), cache_enabled=False):
        file.write_text(json.dumps(PEERS[sys.argv[1]](**job)))
