"""A host whose data directory is a file system that only its own mount namespace has."""
import pathlib
import shutil
import subprocess

from .paddock import Paddock


class OnOwnDisk(Paddock):
    def __init__(self, directory, repo, spawn, mount, point="data", **config):
        """`mount` is a command of the shell that mounts something on "$1"."""
        super().__init__(directory, repo, config)
        self.data.mkdir(0o711)
        point = directory / point
        point.mkdir(exist_ok=True)
        script = f"{mount} && echo && exec sleep 1d"
        self.holder = spawn(["unshare", "--mount", "sh", "-c", script, "sh", point],
                            stdout=subprocess.PIPE)
        assert self.holder.stdout.readline()
        self.disk = pathlib.Path(f"/proc/{self.holder.pid}/root{point}")
        self.filler = self.disk / "filler"
        if point == self.data:
            self.socket = self.disk / "api.sock"

    def argv(self, *arguments):
        return ["nsenter", f"--mount=/proc/{self.holder.pid}/ns/mnt", *super().argv(*arguments)]

    def fill_up(self, size, leaving=0):
        """`size` is that of the file system, which shows that it is the small one."""
        usage = shutil.disk_usage(self.disk)
        assert usage.total == size
        self.filler.write_bytes(bytes(usage.free - leaving))


def tmpfs(size, mode="700"):
    return f'mount -t tmpfs -o size={size},mode={mode} none "$1"'
