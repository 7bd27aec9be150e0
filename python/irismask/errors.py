"""The errors that users are meant to read."""


class IrisMaskError(Exception):
    """A failure whose message names the cause and the remedy. The command line prints it without a traceback."""


class UsageError(IrisMaskError):
    """The request is wrong in itself: an unknown name, an impossible size, a path that is not there."""
