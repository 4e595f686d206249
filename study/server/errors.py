"""The ways in which a request can fail, each with its HTTP status."""

from study.core.errors import StudyError, UserError


class ContentTypeError(UserError):
    """The body is of a kind that the route doesn't read."""


class WrongKeyError(UserError):
    """The request lacks the server's key."""


class ForbiddenError(UserError):
    """The request comes from where the server takes none."""


class BusyError(StudyError):
    """The request is sound, and may be answered later."""


STATUSES = {WrongKeyError: 401, ForbiddenError: 403, ContentTypeError: 415, BusyError: 503}


def status_of(error: UserError | StudyError) -> int:
    return STATUSES.get(type(error), 400 if isinstance(error, UserError) else 500)
