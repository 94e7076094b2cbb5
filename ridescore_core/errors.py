"""Errors whose message is all that a person needs: they are shown without a stack trace."""


class UserError(Exception):
    exit_status: int


class DataError(UserError):
    """The data or a description is at fault."""

    exit_status = 1


class CannotRun(UserError):
    """The command could not do its work: a missing file, a bad setting, a server that is down."""

    exit_status = 2


class Unavailable(CannotRun):
    """A dataset's data is not there to be read."""
