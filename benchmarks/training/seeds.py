"""Five seeds of the 4M BERT, scored on English A's dev set: the fast path, and a plain float32 loop."""

import json
from statistics import fmean, stdev

import torch
import transformers
from torch.nn.functional import cross_entropy

from benchmarks.training.workload import SMALL_BERT, Workload, english_a
from study.core.metrics import Floats, score
from study.engine.processes.environment import take_over_process
from study.members.neural import training
from study.members.neural.hardware import pick_device
from study.members.rows import Rows, Seeds, balanced_weights
from study.members.transformer.classifier import Classifier

SEEDS, CLASSES = 5, 3
CHANGES = {"epochs": 3, "learning_rate": 3e-4, "patience": None}


def fast(workload: Workload, dev: Rows, seed: int) -> Floats:
    return trained(Classifier.pretrained(workload.family(**CHANGES), CLASSES, seed), workload.rows, dev, seed)


def fast_with_stock_head(workload: Workload, dev: Rows, seed: int) -> Floats:
    """Start the head as transformers does, which on a narrow encoder is with smaller weights than torch's."""
    network = Classifier.pretrained(workload.family(**CHANGES), CLASSES, seed)
    weight, bias = network.head.parameters()
    torch.nn.init.normal_(weight, std=network.config.initializer_range)
    torch.nn.init.zeros_(bias)
    return trained(network, workload.rows, dev, seed)


def trained(network: Classifier, rows: Rows, dev: Rows, seed: int) -> Floats:
    family, network = network.family, network.placed("auto", None)
    training.fit(network, family, rows, Rows([], rows.targets[:0]), Seeds(*[seed] * 4), lambda *_: None)
    return network.predict(network.encode(dev.texts)).probabilities


def plain(workload: Workload, dev: Rows, seed: int) -> Floats:
    family, rows, device = workload.family(**CHANGES), workload.rows, pick_device("auto")
    torch.manual_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(family.encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        family.encoder, num_labels=CLASSES
    )

    def logits(texts: list[str]) -> torch.Tensor:
        batch = tokenizer(
            texts, padding=True, truncation=True, max_length=family.max_length, return_tensors="pt"
        )
        return model(**batch.to(device)).logits  # type: ignore[no-any-return]

    weights = torch.tensor(balanced_weights(rows.targets), dtype=torch.float32, device=device)
    targets = torch.tensor(rows.targets, device=device)
    batches = list(training.batches(len(rows), family.batch_size, family.epochs, seed))
    groups = [
        {"params": [p], "weight_decay": family.weight_decay * (p.ndim > 1)}
        for p in model.to(device).parameters()
    ]
    optimizer = torch.optim.AdamW(groups, family.learning_rate)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimizer, round(family.warmup * len(batches)), len(batches)
    )
    model.train()
    for batch in batches:
        losses = cross_entropy(logits(rows.take(batch).texts), targets[batch], reduction="none")
        (losses * weights[batch]).mean().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()
    with torch.no_grad():
        return logits(dev.texts).cpu().numpy()


def main() -> None:
    workload, dev = Workload(SMALL_BERT, english_a("train")), english_a("dev")
    take_over_process()
    summary = {}
    for loop in (fast, fast_with_stock_head, plain):
        scores = [100 * score(dev.targets, loop(workload, dev, seed), "weighted_f1") for seed in range(SEEDS)]
        print(loop.__name__, *(f"{each:.2f}" for each in scores), flush=True)
        summary[loop.__name__] = {"mean": round(fmean(scores), 2), "deviation": round(stdev(scores), 2)}
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
