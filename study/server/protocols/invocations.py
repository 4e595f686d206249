"""MLflow's protocol: a table of posts, and a row of answers for each."""

from study.server.call import Call, Json, Protocol, Route
from study.server.tables import ID, TableReader
from study.server.waiting import read_table
from study.serving.ensemble import Ensemble, Prediction

CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "ENDPOINT_NOT_FOUND",
    500: "INTERNAL_ERROR",
    503: "TEMPORARILY_UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


async def invocations(call: Call) -> Json:
    ensemble = call.model.ensemble
    table = await read_table(call.request, TableReader(ensemble.manifest.text_columns, call.limits))
    found = await call.predict(table.posts)
    call.record(table.posts, table.ids, found, table.do_not_store)
    answers = rows(ensemble, found)
    for row, given, reasons in zip(answers, table.ids, found.reasons, strict=True):
        row |= {"review_reasons": reasons} if "review" in row else {}
        row |= {} if given is None else {ID: given}
    return {"predictions": answers, "model_version": call.model.version}


def rows(ensemble: Ensemble, found: Prediction) -> list[Json]:
    """Return the model's output columns, by row."""
    columns = ensemble.columns(found)
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def error(status: int, message: str) -> Json:
    return {"error_code": CODES.get(status, "INVALID_PARAMETER_VALUE"), "message": message}


PROTOCOL = Protocol("/invocations", [Route("POST", "/invocations", invocations)], error)
