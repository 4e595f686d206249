"""The MLproject's way in: it turns an entry point's parameters into the `study` command's arguments."""

import shlex
import sys

from pipelines.cli import main

REPEATABLE = ("--set", "--task")


def arguments(parameters: list[str]) -> list[str]:
    """Drop the empty parameters that MLflow passes, and split a repeatable one into its values."""
    result = []
    for parameter in parameters:
        option, equals, value = parameter.partition("=")
        if equals and option.startswith("--"):
            values = shlex.split(value) if option in REPEATABLE else [value]
            result += [f"{option}={each}" for each in values if each]
        else:
            result.append(parameter)
    return result


if __name__ == "__main__":
    main(arguments(sys.argv[1:]))
