"""The errors that users are meant to read."""


class IrisMaskError(Exception):
    """A failure whose message names the cause and the remedy. The command line prints it without a traceback."""


class UsageError(IrisMaskError):
    """The request is wrong in itself: an unknown name, an impossible size, a path that is not there."""


class TrainingInterrupted(KeyboardInterrupt):
    """A training saved a snapshot and stopped, after Ctrl-C or a request to end. The same call resumes it."""


class IrisMaskWarning(UserWarning):
    """Something that a user should know of, though the work goes on. The command line prints only its message."""
