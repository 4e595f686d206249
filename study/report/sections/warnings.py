"""What a reader must know before relying on the chosen system, in one short sentence each."""

from collections.abc import Iterator

from study.analysis.results import ChosenResults, TaskResults, has_choice
from study.data.names import pluralize
from study.report.sections import findings, identity, operating, rules, shipping
from study.report.sections.served import against_linear, headline, small_classes
from study.report.sections.tables import every_member


def warnings(task: TaskResults) -> list[str]:
    """Return the warnings, gravest first. The page lists them all, and the terminal prints the first."""
    found = [line for check in CHECKS for line in check(task)] if has_choice(task) else []
    return list(filter(None, [*task["missing"], *found]))


def _must_pass(task: ChosenResults) -> Iterator[str]:
    yield rules.failures(rules.must_pass(task))


def _rules(task: ChosenResults) -> Iterator[str]:
    yield rules.harm(task)


def _limits(task: ChosenResults) -> Iterator[str]:
    yield shipping.other_system(task)


def _promise(task: ChosenResults) -> Iterator[str]:
    if point := task["operating_point"]:
        yield from operating.broken_promises(point)


def _trails(task: ChosenResults) -> Iterator[str]:
    difference = headline(task, task["chosen"])[1]["versus"].get("linear")
    if difference and difference["interval"][1] < 0:
        yield against_linear(task, task["chosen"])


def _failed(task: ChosenResults) -> Iterator[str]:
    for each in task["clock"]["undone"] if task["clock"] else ():
        if each["fault"]:
            yield f"{each['family']} was left out. {each['fault']}"


def _collapsed(task: ChosenResults) -> Iterator[str]:
    if bags := [name for name, member in every_member(task) if member["collapsed"]]:
        counts = ", ".join(
            f"{pluralize(bags.count(name), 'member')} of {name}" for name in dict.fromkeys(bags)
        )
        yield f"Collapsed, and so hardly better than guessing on dev: {counts}."


def _identity(task: ChosenResults) -> Iterator[str]:
    if found := task["identity"]:
        yield from identity.faults(found)


def _disguises(task: ChosenResults) -> Iterator[str]:
    yield findings.fooled(task["disguises"] or ())


def _small_classes(task: ChosenResults) -> Iterator[str]:
    yield small_classes(task, task["chosen"])


def _form(task: ChosenResults) -> Iterator[str]:
    if model := shipping.exported(task):
        yield from model["passed_over"]


CHECKS = (
    *(_must_pass, _limits, _promise, _trails, _rules, _failed),
    *(_collapsed, _identity, _disguises, _small_classes, _form),
)
