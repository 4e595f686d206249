"""What the command and the model card say about a Hugging Face checkpoint."""

from collections.abc import Iterator
from typing import Any

import yaml

from study.core.metrics import METRIC_TITLES
from study.export.card import inert
from study.export.singles import Single
from study.report.cells import Json, estimate, in_points

LIMITS = """\
- The scores hold for posts like the labelled ones. Expect less on other topics, communities or times.
- It repeats the judgements in its training labels, their mistakes and biases included.
- It reads a post as it is, with none of the study's text steps, so a disguised spelling fools it more easily.
- Its probabilities are not calibrated, and it has no operating point.
- The encoder's licence and the data's terms apply. Its weights may reveal training text."""


def cost(single: Single, scores: Json) -> Iterator[str]:
    """Yield sentences that compare the checkpoint's scores with the chosen system's, on the same rows."""
    for split, found in scores.items():
        who = "it scores" if found["is_own"] else "its out-of-fold models score"
        yield (
            f"On {found['rows']:,} {split} rows, {who} {estimate(found['score'])} "
            f"{METRIC_TITLES[single.metric]}, and {single.chosen} scores {estimate(found['chosen'])}. "
            f"The difference is {in_points(found['difference'])}."
        )
        if not found["is_own"]:
            yield (
                "The checkpoint has learnt dev's rows, so it has no dev score of its own. Its out-of-fold "
                "models are like it but left those rows out, and they had the study's text steps."
            )


def checkpoint_card(single: Single, scores: Json, limits: list[str]) -> str:
    about: dict[str, Any] = {"library_name": "transformers", "pipeline_tag": "text-classification"}
    about |= {"base_model": single.base} if single.base else {}
    post = '{"text": "the first text", "text_pair": "the second"}' if single.text_columns[1:] else '"a post"'
    multilabel = single.target.multilabel
    blocks = [
        f"---\n{yaml.safe_dump(about)}---",
        f"# {inert(single.name)}",
        inert(f"This is {single.title}. It learnt from {single.train_rows:,} labelled rows."),
        "## Use",
        "```python\nfrom transformers import pipeline\n\n"
        'classify = pipeline("text-classification", model="PATH")\n'
        f"classify({post}, truncation=True{', top_k=None' * multilabel})\n```",
        f"It gives {'each scoring over 0.5' if multilabel else 'one'} of {inert(', '.join(single.labels))}.",
        "## Scores",
        "These come from `pipeline` on the raw posts, with 95% intervals. Dev chose this model among the "
        f"study's{', and set its thresholds' * multilabel}, so only test's score is independent.",
        "\n".join(f"- {inert(line)}" for line in cost(single, scores)),
        "## Limits",
        "\n".join([*(f"- {limit}" for limit in limits), LIMITS]),
    ]
    return "\n\n".join(blocks) + "\n"
