"""Perspective's protocol: scores for a comment, and moderators' decisions on one."""

from functools import cache
from itertools import accumulate
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from study.core.errors import UserError
from study.server.call import Call, Json, Protocol, Route
from study.server.protocols.discovery import VERSION, document
from study.text import normalize
from study.text.sentences import Sentences
from study.text.words import word_spans

DETECTED = 1000  # characters by which a comment's language is told
STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


class Message(BaseModel):
    """An object as Google's APIs read it: a key may be in camel or snake case, and null means absent."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return {} if given is None else given


class Text(Message):
    text: str = ""
    type: Literal["TEXT_TYPE_UNSPECIFIED", "PLAIN_TEXT", "HTML"] = "PLAIN_TEXT"

    def plain(self, start: int = 0, end: int | None = None) -> str:
        """Return the text, or a span of it, without any markup."""
        steps = ("strip_tags", "decode_entities") if self.type == "HTML" else ()
        return normalize([self.text[start:end]], steps)[0]


class Thread(Message):
    parent_comment: Text | None = None


class Context(Message):
    entries: Annotated[list[Text], Field(fail_fast=True)] = []
    article_and_parent_comment: Thread = Thread()


class Comment(Message):
    comment: Text
    context: Context = Context()
    languages: Annotated[list[str], Field(fail_fast=True)] = []
    do_not_store: bool = False
    client_token: str | None = None

    def posts(self, call: Call, spans: list[tuple[int, int]]) -> list[str]:
        """Return the comment and then each of these spans as a post."""
        call.limits.text(self.comment.text, "The comment")
        if not self.comment.text:
            raise UserError("comment.text is empty. Send the comment's text.")
        parent = self.context.article_and_parent_comment.parent_comment or [Text(), *self.context.entries][-1]
        before = parent.plain() if len(call.model.ensemble.manifest.text_columns) > 1 else ""
        call.limits.require(
            "bytes", len(before) * len(spans), "With the parent before each span, the request"
        )
        return [call.post(self.comment.plain(*span), before, "The context") for span in [(0, None), *spans]]

    @property
    def echo(self) -> Json:
        return {} if self.client_token is None else {"clientToken": self.client_token}


class Wanted(Message):
    score_type: Literal["SCORE_TYPE_UNSPECIFIED", "PROBABILITY"] = "PROBABILITY"
    score_threshold: float = Field(0, allow_inf_nan=False)


class Analysis(Comment):
    requested_attributes: dict[str, Wanted] = Field(min_length=1, max_length=1000)
    drop_unsupported_attributes: bool = False
    span_annotations: bool = False


class Score(Message):
    value: Literal[0, 1] = 0  # Google's clients leave out a zero


class Scores(Message):
    summary_score: Score


class Suggestion(Comment):
    attribute_scores: dict[str, Scores] = Field(min_length=1, max_length=1000)


async def analyze(call: Call) -> Json:
    asked, attributes = await call.parsed(Analysis), call.model.attributes
    wanted = asked.requested_attributes
    if asked.drop_unsupported_attributes:
        wanted = {name: each for name, each in wanted.items() if name in attributes}
    for name in wanted:
        attributes.labels_of(name)  # which refuses one that can't be scored
    text = call.limits.text(asked.comment.text, "The comment")
    spans = _passages(call, text) if asked.span_annotations else []
    call.limits.require("rows", len(wanted) * len(spans), "With a row for each span and attribute, the reply")
    found = await call.predict(posts := asked.posts(call, spans))
    call.record(posts[:1], [asked.client_token], found.take(slice(1)), asked.do_not_store)
    places, scored = _in_utf16(text, spans or [(0, len(text))]), {}
    for name, each in wanted.items():
        whole, *parts = attributes.scores(name, found.probabilities).tolist()
        span_scores = [
            {"begin": begin, "end": end, "score": _score(value)}
            for (begin, end), value in zip(places, parts or [whole], strict=True)
            if value >= each.score_threshold
        ]
        summary = {"summaryScore": _score(whole)} if whole >= each.score_threshold else {}
        if summary or span_scores:
            scored[name] = summary | {"spanScores": span_scores}
    detected = _detected(asked.comment)
    return asked.echo | {
        "attributeScores": scored,
        "languages": asked.languages or detected,
        "detectedLanguages": detected,
        "modelVersion": call.model.version,
        "review": bool(found.review[0]),
        "reviewReasons": found.reasons[0],
        "rule": found.rule[0],
    }


async def suggest_score(call: Call) -> Json:
    asked = await call.parsed(Suggestion)
    [post] = asked.posts(call, [])
    holds = {name: bool(scores.summary_score.value) for name, scores in asked.attribute_scores.items()}
    if not asked.do_not_store:
        if not call.log:
            raise UserError("This server keeps no decisions. Start it with --log DIR.")
        call.log.add_decision(call.model, post, asked.client_token, holds)
    return asked.echo | {"requestedLanguages": asked.languages, "detectedLanguages": _detected(asked.comment)}


async def discovery(call: Call) -> Json:
    return document(str(call.request.base_url))


def _passages(call: Call, text: str) -> list[tuple[int, int]]:
    """Cut the comment as the passage check would. There are no spans if it would stay whole."""
    if not (check := call.model.ensemble.system.check) or not (words := word_spans(text, check.most)):
        return []
    spans = Sentences(text[: words[-1][1]]).spans(check.shortest, check.size)
    return spans if len(spans) > 1 else []


def _in_utf16(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    if text.isascii():
        return spans
    units = [0, *accumulate(1 + (ord(character) > 0xFFFF) for character in text)]
    return [(units[start], units[end]) for start, end in spans]


def _score(value: float) -> Json:
    return {"value": value, "type": "PROBABILITY"}


def _detected(comment: Text) -> list[str]:
    return [language_identifier().classify(comment.plain(0, DETECTED))[0]]


@cache
def language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def error(status: int, message: str) -> Json:
    return {"error": {"code": status, "message": message, "status": STATUSES.get(status, "INVALID_ARGUMENT")}}


ROUTES = [
    Route("POST", f"/{VERSION}/comments:analyze", analyze),
    Route("POST", f"/{VERSION}/comments:suggestscore", suggest_score),
    Route("GET", "/$discovery/rest", discovery, needs_key=False),
]
PROTOCOL = Protocol(f"/{VERSION}/", ROUTES, error)
