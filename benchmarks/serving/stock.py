"""One encoder under `transformers.pipeline`, measured in this process as an export measures its model."""

import json
import sys
from functools import partial

import torch
import transformers

from study.export.timing import measured

if __name__ == "__main__":
    encoder, precision = sys.argv[1:]
    pipeline = transformers.pipeline(
        "text-classification", encoder, device="cpu", dtype=getattr(torch, precision)
    )
    print(json.dumps(measured(partial(pipeline, truncation=True, max_length=128), json.load(sys.stdin))))
