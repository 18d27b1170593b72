class CannotRun(ValueError):
    """A fault in the set-up, which is never a verdict on a server. The message names the cause."""
