"""Getting at a stack's files as an operator does."""


def home_of(paddock, stack="shop"):
    """The directory of its incarnation."""
    return paddock.data / "stacks" / paddock.stack(stack)["incarnation"]


def shut_down(paddock):
    """Afterwards nothing uses the files."""
    paddock.run("shutdown")
    paddock.daemon.wait()
