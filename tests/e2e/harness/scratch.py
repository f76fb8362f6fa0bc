"""Temporary directories with short paths, since a socket's must fit in 108 bytes."""
import contextlib
import pathlib
import secrets
import shutil

from . import processes


@contextlib.contextmanager
def directory(prefix, digits):
    """A new directory that everyone may enter. Its path is the prefix and random digits."""
    while True:
        path = pathlib.Path(prefix + secrets.token_hex(digits)[:digits])
        with contextlib.suppress(FileExistsError):
            path.mkdir(0o700)
            break
    path.chmod(0o755)
    try:
        yield path
    finally:
        shutil.rmtree(path)


def spread_subdirectories(path):
    """Has ext4 put each in another part of the disk. Other file systems refuse, and need no help.

    Without a journal, ext4 looks at every recently deleted inode nearby whenever it creates a file,
    and the stories delete thousands each second.
    """
    processes.run(["chattr", "+T", path], status=None)
