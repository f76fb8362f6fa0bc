"""A Debian guest under QEMU, without a network, driven through QEMU's guest agent.

Run as a program, it boots a guest that stays until it is interrupted, and that the stories then
use in place of their own. With arguments, it runs them as a script in that guest.
The variable DEBIAN chooses the release, which is otherwise this machine's.
"""
import base64
import contextlib
import functools
import json
import os
import pathlib
import platform
import random
import socket
import subprocess
import sys
import time

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "e2e" / "harness"))

import waiting  # noqa: E402

BUILD = pathlib.Path(__file__).resolve().parents[2] / os.environ.get("PADDOCK_BUILD", "build")
RELEASE = os.environ.get("DEBIAN") or platform.freedesktop_os_release().get("VERSION_ID", "")
DIRECTORY = BUILD / "vm" / RELEASE
AGENT = DIRECTORY / "agent.sock"
# Emulation is some twenty times slower than the machine, and the machine may be busy.
PATIENCE_S = int(os.environ.get("PADDOCK_VM_PATIENCE", "1200"))
GREETING_S = 10
CHUNK = 1 << 18
QEMU = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-nic", "none"]
KVM = ["-accel", "kvm", "-cpu", "host"]
EMULATION = ["-accel", "tcg"]
KVM_TRIAL_S = 15


def wait_until(condition, what):
    return waiting.wait_until(condition, what, PATIENCE_S, longest_pause_s=4)


def newest(pattern):
    return max((DIRECTORY / "root/boot").glob(pattern))


def runs_the_kernel(accelerator, timeout_s):
    """Some virtual machines offer a KVM that cannot run an ordinary kernel, so it is tried.

    A kernel without a disk runs until it finds no root file system, which ends QEMU.
    """
    try:
        trial = subprocess.run(
            [*QEMU, *accelerator, "-m", "256M", "-no-reboot", "-serial", "stdio",
             "-kernel", newest("vmlinuz-*"), "-append", "console=ttyS0 panic=-1"],
            stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout_s)
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root fs" in trial.stdout


@functools.cache
def accelerator():
    return KVM if runs_the_kernel(KVM, KVM_TRIAL_S) else EMULATION


def qemu_command():
    return [
        "nice", *QEMU, *accelerator(), "-m", "2G", "-device", "virtio-rng",
        "-kernel", newest("vmlinuz-*"), "-initrd", newest("initrd.img-*"),
        # Stories set the hardware clock, which a boot would ignore in favour of KVM's.
        "-append", "root=/dev/vda rw console=ttyS0 mitigations=off norandmaps no-kvmclock "
                   f"systemd.default_timeout_start_sec={PATIENCE_S}",
        # What the guest writes outlasts its reboots, and is gone when QEMU ends.
        "-drive", "file=disk.img,format=raw,if=virtio,snapshot=on",
        "-serial", "file:console.log",
        "-chardev", f"socket,id=agent,path={AGENT.name},server=on,wait=off",
        "-device", "virtio-serial",
        "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
    ]


def is_running():
    with socket.socket(socket.AF_UNIX) as line:
        return line.connect_ex(str(AGENT)) == 0


@contextlib.contextmanager
def booted():
    if is_running():
        yield Guest()
        return
    with subprocess.Popen(qemu_command(), cwd=DIRECTORY, stdin=subprocess.DEVNULL) as qemu:
        try:
            wait_until(lambda: qemu.poll() is not None or is_running(), "QEMU has started")
            assert qemu.poll() is None, "QEMU has ended"
            guest = Guest()
            guest.await_boot()
            yield guest
        finally:
            qemu.kill()


class Guest:
    def ask(self, command, **arguments):
        """The agent's answer. TimeoutError if it is not there, in which case nothing was asked."""
        with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as answers:
            line.settimeout(GREETING_S)
            line.connect(str(AGENT))
            # The byte 0xff makes either side drop what an earlier exchange has left half read.
            mark = random.getrandbits(31)
            line.sendall(b"\xff" + request("guest-sync-delimited", id=mark))
            while not (answer := answers.readline()).endswith(b'\xff{"return": %d}\n' % mark):
                assert answer, "QEMU has ended"
            line.settimeout(None)
            line.sendall(request(command, **arguments))
            answer = json.loads(answers.readline())
        assert "error" not in answer, answer
        return answer["return"]

    def call(self, command, **arguments):
        def attempt():
            with contextlib.suppress(TimeoutError, BlockingIOError):
                return [self.ask(command, **arguments)]
        return wait_until(attempt, f"the guest answers; see {DIRECTORY}/console.log")[0]

    def start(self, script):
        return self.call("guest-exec", **{
            "path": "/bin/bash", "arg": ["-eo", "pipefail", "-c", script], "capture-output": True,
            "env": ["HOME=/root", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8"],
        })["pid"]

    def attempt(self, script):
        """Runs a script as root, and returns how it went."""
        pid = self.start(script)

        def outcome():
            found = self.call("guest-exec-status", pid=pid)
            return found if found["exited"] else None

        done = wait_until(outcome, f"the guest has run: {script}")
        out, err = (base64.b64decode(done.get(stream, "")).decode(errors="replace")
                    for stream in ("out-data", "err-data"))
        return subprocess.CompletedProcess(script, done.get("exitcode", -1), out, err)

    def run(self, script, status=0):
        """The output of a script, which must end with that status."""
        done = self.attempt(script)
        assert done.returncode == status, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout.strip()

    def succeeds(self, script):
        return self.attempt(script).returncode == 0

    def write(self, path, content):
        handle = self.call("guest-file-open", path=path, mode="w")
        for start in range(0, len(content), CHUNK):
            encoded = base64.b64encode(content[start:start + CHUNK]).decode()
            self.call("guest-file-write", **{"handle": handle, "buf-b64": encoded})
        self.call("guest-file-close", handle=handle)

    def await_boot(self):
        self.attempt("systemctl is-system-running --wait")

    def reboot(self):
        def boots():
            return (DIRECTORY / "console.log").read_bytes().count(b"] Linux version ")

        before = boots()
        self.start("systemctl reboot")
        wait_until(lambda: boots() > before, "the guest boots again")
        self.await_boot()


def request(command, **arguments):
    return json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n"


if __name__ == "__main__":
    if sys.argv[1:]:
        result = Guest().attempt(" ".join(sys.argv[1:]))
        print(result.stdout + result.stderr, end="")
        sys.exit(result.returncode)
    with booted(), contextlib.suppress(KeyboardInterrupt):
        print("the guest is up; interrupt this to end it", flush=True)
        while is_running():
            time.sleep(60)
