"""The store's format: the name of every tag and artifact that a run may have. See docs/reference/store.md.

A name never changes its meaning. The values of tags that runs are found by are hashes or our own words.
"""

FORMAT = 1  # of the runs' tags and artifacts
JOB_FORMAT = 9  # of `Artifact.JOB`; `Job` reads the earlier ones too
TASK_FORMAT = 10  # of `Artifact.TASK`


class Tag:
    # On every run
    FORMAT = "study.format"
    NAME = "mlflow.runName"
    PARENT = "mlflow.parentRunId"
    NOTE = "mlflow.note.content"
    ROLE = "study.role"  # command, task, search or picks
    FOLDER = "study.folder"  # the key of a run that only groups others
    CHECKSUMS = "study.seal."  # followed by a path: the size and hash of each file there
    DAMAGED = "study.damaged"  # the path of a file that did not match its checksum

    # On a command's run
    HOST = "study.host"
    PROCESS = "study.process"
    HEARTBEAT = "study.heartbeat"
    CLAIM = "study.claim."  # followed by the key of the work that the command holds
    REPORT = "study.report"  # the path of the report, if it holds one
    CHOSEN = "study.chosen."  # followed by a task's name

    # On a task's run
    TASK_KEY = "study.task_key"
    INPUTS = "study.inputs"  # the path of its current rows
    RECORDED = "study.recorded"  # when they became current
    LOCATION = "study.location."  # followed by the key of a task's settings: the rows that they last met
    PREVIOUS = "study.previous."  # followed by a path of rows: where the ones before them are

    # On the run of a member, an aggregator or a trunk
    COMMAND = "study.command"
    STAGE = "study.stage"
    TASK = "study.task"
    FAMILY = "study.family"
    DATA = "study.data"
    MEMBER_KEY = "study.member_key"
    WEIGHTS_KEY = "study.weights_key"
    TRUNK_KEY = "study.trunk_key"
    AGGREGATOR_KEY = "study.aggregator_key"
    AGGREGATES = "study.aggregates"  # as DATA, for an aggregator
    KEEPS = "study.keeps"  # weights, features, both or neither
    WEIGHTS_FROM = "study.twin"  # the run whose weights it took
    UNPACKED = "study.unpacked"  # the file that it came in, if it was trained in another store
    TEACHER = "study.teacher"
    SEARCH = "study.search"  # the key of the search that it is a trial's member in
    FAILURE = "study.failure"  # memory, store or error
    ERROR = "study.error"

    # On the run of a search or a trial
    SEARCH_KEY = "study.search_key"
    SEARCHED_BY = "study.searched_by"
    OPTUNA_STUDY = "optuna.study"
    OPTUNA_TRIAL = "optuna.trial"
    OPTUNA_STATE = "optuna.state"

    # On a registered model's version
    EXPORT_KEY = "study.export_key"
    REPLACED = "study.replaced."  # followed by an alias: the version that it took the alias from
    WITHDRAWN = "study.withdrawn."  # followed by an alias: the version that a rollback gave it to
    OPERATING_POINT = "study.operating_point"  # the label, measure and target that its threshold is for


class Artifact:
    """Those with braces are completed with `format`."""

    # Of a command's run, beside the report
    COMMAND_SPEC = "spec.yaml"
    PLAN = "plan.yaml"  # the spec that a `time` came to

    # Of a task's run
    TASK_SPEC = "spec.json"
    INPUTS = "data/{key}"  # a folder that holds the next two
    TASK = "task.json"
    SPLIT = "{split}.parquet"
    TASK_PLAN = "plans/{key}"  # a folder with a TASK_SPEC: what a spec with a `time` last came to
    CLOCK = "clock-{key}.json"  # how the `time` was spent that came to the plan with this key
    PRETRAINED = "pretrained/{key}"

    # Of a member's run
    JOB = "job.json"
    PREDICTIONS = "predictions.npz"
    FEATURES = "features.npz"
    WEIGHTS = "weights"
    LOG = "log.txt"

    # Of the run of a batch of picks
    PICKS = "picks.npz"
    # Of the run above a student's
    SOFT_LABELS = "lessons/{key}"  # a folder that holds the next one
    PROBABILITIES = "probabilities.npy"

    # Of a search's run. A larger budget extends the same study, and may end differently.
    OUTCOME = "outcome-of-{trials}-trials.json"
