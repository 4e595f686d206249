"""The parser of the `study` command."""

import argparse

from pipelines.arguments.models import add_model_commands
from pipelines.arguments.studies import add_study_commands
from study.server.options import add_options


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="study", description="Train, analyse and serve ensembles of classifiers."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    add_study_commands(add)
    add_model_commands(add)
    serve = add("serve", "answer over HTTP, as MLflow, Perspective, OpenAI and Label Studio's backends do")
    serve.add_argument("model", metavar="MODEL", help="an exported folder, or models:/NAME@ALIAS to follow")
    add_options(serve)
    add("normalize", "normalise the lines of standard input").add_argument(
        "recipe", metavar="PRESET", nargs="+", help="a preset, or steps in order"
    )
    add("ui", "serve the MLflow UI and the Optuna dashboard on loopback").add_argument(
        "--no-browser", dest="browser", action="store_false", help="only print their addresses"
    )
    return parser
