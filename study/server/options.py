"""The options of `study serve`, which an exported model's own server takes too. Importing this is cheap."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    log: Path | None
    attributes: list[tuple[str, list[str]]]
    timeout: float
    device: str


def add_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs STUDY_API_KEY (default: 127.0.0.1)")
    add("--port", type=_port, default=8000, help="0 takes a free one (default: 8000)")
    add("--log", type=Path, metavar="DIR", help="keep the posts and the moderators' decisions here")
    add(
        "--attribute",
        dest="attributes",
        type=_attribute,
        action="append",
        default=[],
        metavar="NAME=LABEL",
        help="the labels that count as an attribute, as in 'INSULT=rude|hate'. Repeat it for each",
    )
    add("--timeout", type=_seconds, default=60.0, metavar="SECONDS", help="for a request (default: 60)")
    add("--device", default="auto", help="auto, cpu, mps, cuda or cuda:N (default: auto)")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise argparse.ArgumentTypeError(f"give a whole number from 0 to 65535, but got {text}.")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"give a number of seconds above 0, but got {text}.")
    return float(text)


def _attribute(text: str) -> tuple[str, list[str]]:
    name, _, labels = map(str.strip, text.partition("="))
    if not name or not labels:
        raise argparse.ArgumentTypeError(
            f"give a name and its labels, as in 'INSULT=rude|hate', but got {text}."
        )
    return name, [label.strip() for label in labels.split("|")]
