"""The failures that are told to the user in a few lines, with no traceback."""


class UserError(Exception):
    """A mistake in the user's input. The message names the file, the row or key, and the fix."""


class StudyError(Exception):
    """The input was fine but the work could not be finished."""
