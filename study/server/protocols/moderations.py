"""OpenAI's protocol for moderations. A category that the model can't score is left out."""

from typing import Annotated, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from study.core.errors import UserError
from study.server.attributes import attribute_name
from study.server.call import Call, Json, Protocol, Route

# The categories that OpenAI doesn't spell as an attribute's name in lower case.
CATEGORIES = (
    *("harassment/threatening", "hate/threatening", "illicit/violent", "sexual/minors", "violence/graphic"),
    *("self-harm", "self-harm/instructions", "self-harm/intent"),
)
SPELLINGS = {attribute_name(category): category for category in CATEGORIES}
# Clients pass whatever is not flagged, so these reviews flag a post. Otherwise padding would hide abuse.
MARKING = frozenset({"passage", "truncated", "rule"})


class Part(BaseModel):
    type: Literal["text"]
    text: str


class Moderation(BaseModel):
    input: str | Annotated[list[str], Field(fail_fast=True)] | Annotated[list[Part], Field(fail_fast=True)]
    do_not_store: bool = Field(False, alias="doNotStore")

    @property
    def texts(self) -> list[str]:
        """The posts. Typed parts make up one post, whereas each string of a list is its own."""
        if isinstance(self.input, str):
            return [self.input]
        strings = [each for each in self.input if isinstance(each, str)]
        parts = [each.text for each in self.input if isinstance(each, Part)]
        return ["\n".join(parts)] if parts else strings


async def moderations(call: Call) -> Json:
    asked, attributes = await call.parsed(Moderation), call.model.attributes
    if not (texts := asked.texts):
        raise UserError("input is an empty list. Send at least one post.")
    call.limits.require("rows", len(texts))
    posts = [call.post(text, what=f"Input {number}") for number, text in enumerate(texts, 1)]
    found = await call.predict(posts)
    is_marked = [not MARKING.isdisjoint(reasons) for reasons in found.reasons]
    flagged = (attributes.are_flagged(found.answers) | is_marked).tolist()
    call.record(posts, [None] * len(posts), found, asked.do_not_store)
    names = {SPELLINGS.get(name, name.lower()): name for name in attributes.places}
    given = {category: attributes.are_given(name, found.answers).tolist() for category, name in names.items()}
    scores = {
        category: attributes.scores(name, found.probabilities).tolist() for category, name in names.items()
    }
    results = [
        {
            "flagged": flagged[at],
            "categories": {category: given[category][at] for category in names},
            "category_scores": {category: scores[category][at] for category in names},
            "category_applied_input_types": {category: ["text"] for category in names},
            "review": bool(found.review[at]),
            "review_reasons": found.reasons[at],
            "rule": found.rule[at],
        }
        for at in range(len(posts))
    ]
    return {"id": f"modr-{uuid4().hex}", "model": call.model.version, "results": results}


def error(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = "invalid_api_key" if status == 401 else None
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


PROTOCOL = Protocol("/v1/", [Route("POST", "/v1/moderations", moderations)], error)
