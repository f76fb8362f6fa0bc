"""Starting processes that cannot outlive a test, and reading about others in /proc."""
import contextlib
import ctypes
import os
import signal
import subprocess

from .waiting import PATIENCE_S


def run(argv, status=0, **options):
    """Runs to the end, and requires that exit status unless it is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options = {"text": True, "timeout": PATIENCE_S, **options}
    done = subprocess.run([str(word) for word in argv], capture_output=True, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{done.args} exited with {done.returncode}, not {status}\n"
                             f"stdout:\n{done.stdout}\nstderr:\n{done.stderr}")
    return done


@contextlib.contextmanager
def running(argv, **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen([str(word) for word in argv], start_new_session=True, **options) as child:
        try:
            yield child
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)


def pids():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def read(pid, name):
    """A file of /proc/PID, or "" if the process has gone."""
    try:
        # Stories read a file of every process many times, and this way takes a third of the time.
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def status_field(pid, name):
    """The words of one line of /proc/PID/status."""
    for line in read(pid, "status").splitlines():
        if line.startswith(name + ":"):
            return line.split()[1:]
    return []


def children(parent):
    """The words of each child's command line, by pid."""
    listed = read(parent, f"task/{parent}/children").split()
    return {int(pid): read(pid, "cmdline").replace("\0", " ").split() for pid in listed}


def is_alive(pid):
    return status_field(pid, "State")[:1] not in ([], ["Z"], ["X"])


def copy_descriptor(pid, fd):
    """One of another process's descriptors, for the caller to close."""
    pidfd_getfd = 438
    process = os.pidfd_open(pid)
    try:
        return ctypes.CDLL(None).syscall(pidfd_getfd, process, fd, 0)
    finally:
        os.close(process)


def user_of(pid):
    return int(status_field(pid, "Uid")[0])


def mentioning(text):
    """The command lines that hold the text, by pid."""
    lines = {pid: read(pid, "cmdline").replace("\0", " ") for pid in pids()}
    return {pid: line for pid, line in lines.items() if str(text) in line}
