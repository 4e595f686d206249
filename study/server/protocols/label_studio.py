"""Label Studio's protocol for a machine-learning backend. Its tasks are no traffic, so none is logged."""

from typing import Annotated, Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from pydantic import BaseModel, Field

from study.core.errors import UserError
from study.core.spelling import casefold
from study.data.exports.labelling import prediction_result
from study.server.call import Call, Json, Protocol, Route
from study.server.waiting import read_body
from study.serving.ensemble import Manifest
from study.text import normalize

PREFIX = "/label-studio"
TEXT_TAGS = ("Text", "HyperText")


class Setup(BaseModel):
    config: str = Field(alias="schema")


class Task(BaseModel):
    data: dict[str, Any]


class Tasks(BaseModel):
    tasks: Annotated[list[Task], Field(fail_fast=True)]
    label_config: str


class Question(NamedTuple):
    """The `Choices` of a project that the model can answer."""

    from_name: str
    to_name: str
    key: str  # of the post in a task's data
    is_html: bool
    choices: dict[str, str]  # what the project calls each of the model's labels that it offers


async def setup(call: Call) -> Json:
    _question((await call.parsed(Setup)).config, call.model.ensemble.manifest)
    return {"model_version": call.model.version}


async def predict(call: Call) -> Json:
    asked, ensemble = await call.parsed(Tasks), call.model.ensemble
    manifest, question = ensemble.manifest, _question(asked.label_config, ensemble.manifest)
    call.limits.require("rows", len(asked.tasks))
    found = await call.predict(
        [_post(call, task, number, question) for number, task in enumerate(asked.tasks, 1)]
    )
    chances = ensemble.system.decision.chances(found.probabilities, found.answers).tolist()
    results = []
    for given, chance in zip(manifest.target.indicators(found.answers), chances, strict=True):
        labels = (manifest.labels[at] for at in np.flatnonzero(given))
        choices = [question.choices[label] for label in labels if label in question.choices]
        ticked = prediction_result(choices, question.from_name, question.to_name)
        results.append({"result": ticked, "score": chance, "model_version": call.model.version})
    return {"results": results}


async def webhook(call: Call) -> Json:
    """Acknowledge an event. The server trains nothing."""
    await read_body(call.request, call.limits)
    return {}


def _post(call: Call, task: Task, number: int, question: Question) -> str:
    """Return a task's post. A pair's first text is under the name that the model knows it by."""
    keys = [*call.model.ensemble.manifest.text_columns[:-1], question.key]
    if missing := [key for key in keys if key not in task.data]:
        raise UserError(f'Task {number} has no "{missing[0]:.60}" in its data. Import it with that column.')
    *parent, text = (call.limits.text(task.data[key], f"The post of task {number}") for key in keys)
    return call.post(
        normalize([text], ("strip_tags", "decode_entities") if question.is_html else ())[0], *parent
    )


def _question(config: str, manifest: Manifest) -> Question:
    """Find the `Choices` on a whole text that offer the most of the model's labels."""
    if "<!ENTITY" in config:
        raise UserError("The labelling config declares entities. Remove them.")
    try:
        root = ElementTree.fromstring(config)
    except ElementTree.ParseError as fault:
        raise UserError(f"The labelling config is not valid XML: {fault}.") from None
    texts = {
        tag.get("name"): tag for tag in root.iter() if tag.tag in TEXT_TAGS and tag.get("valueType") != "url"
    }
    questions = []
    for tag in root.iterfind(".//Choices[@name][@toName]"):
        if (text := texts.get(tag.get("toName"))) is None or tag.get("perRegion") == "true":
            continue
        offered = {
            casefold(name): choice.get("alias") or choice.attrib["value"]
            for choice in tag.iterfind("Choice[@value]")
            for name in (choice.attrib["value"], choice.get("alias", ""))
        }
        choices = {label: offered[casefold(label)] for label in manifest.labels if casefold(label) in offered}
        key, is_html = text.get("value", "").removeprefix("$"), text.tag == "HyperText"
        questions += [Question(tag.attrib["name"], tag.attrib["toName"], key, is_html, choices)] * bool(
            choices
        )
    if not questions:
        raise UserError(
            "The project has no <Choices> on a <Text> that offer a label of this model. "
            f"Add a <Choice> for each of: {', '.join(manifest.labels)}."
        )
    return max(questions, key=lambda question: len(question.choices))


def error(status: int, message: str) -> Json:
    return {"error": message}


ROUTES = [Route("POST", f"{PREFIX}/{answer.__name__}", answer) for answer in (setup, predict, webhook)]
PROTOCOL = Protocol(f"{PREFIX}/", ROUTES, error)
