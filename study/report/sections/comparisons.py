"""The result of `study compare`, as a table and its notes."""

from collections.abc import Iterator, Mapping, Sequence

from study.analysis.comparison import Comparison
from study.analysis.results import TaskResults
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.core.rates import LEVEL
from study.data.names import join_names, pluralize
from study.report.cells import PValue, Rows, Table, estimate
from study.report.sections.names import readable_names
from study.report.sections.served import differs


def comparison_table(found: Sequence[Comparison], tasks: Mapping[str, TaskResults]) -> Table:
    rows: Rows = [
        [
            each["task"] if len(tasks) > 1 else "",
            *(*each["systems"], *map(Points, each["scores"]), estimate(each["difference"], signed=True)),
            *(PValue(each["p"]), PValue(each["p_holm"])),
        ]
        for each in found
    ]
    measures = join_names(dict.fromkeys(f"{each['split']} {METRIC_TITLES[each['metric']]}" for each in found))
    header = ["Task", "A", "B", "Score of A", "Score of B", "A − B", "p", "p (Holm)"]
    first, *others = map(readable_names, tasks.values())
    names = {name: title for name, title in first.items() if all(each.get(name) == title for each in others)}
    return Table(f"Paired differences in {measures}", header, rows, names=names).trimmed()


def comparison_notes(found: Sequence[Comparison], tasks: Mapping[str, TaskResults]) -> Iterator[str]:
    units = " or ".join(
        dict.fromkeys("whole groups of rows" if each["by_group"] else "rows" for each in found)
    )
    yield (
        f"The {LEVEL:.0%} intervals resample {units}, and the members of each bag. "
        f"Only p (Holm) allows for making {pluralize(len(found), 'comparison')}."
    )
    if fixed := dict.fromkeys(name for each in found for name in each["fixed_seeds"]):
        yield (
            f"The luck of the seeds is not all counted for {join_names(fixed)}. That takes two `members` or "
            "more of each family, and FAMILY/single or a vote with nothing fitted on dev."
        )
    if any(each["split"] == "dev" for each in found):
        yield "Dev has guided the study, so a difference there may not hold on new posts."
    served = [(tasks[each["task"]], name) for each in found for name in each["systems"]]
    if any("served" in task["systems"][name] and differs(task, name) for task, name in served):
        yield "Unlike a served score, these count every row and member, and no operating point."
