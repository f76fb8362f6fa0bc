"""One Paddock host with its own data directory: the reconciler, and the commands that ask it."""
import json
import os
import signal
import subprocess

import yaml

from . import processes
from .audit import read_trail
from .failpoints import Failpoints
from .host import Host
from .paths import PROGRAM
from .registry import skopeo_environment
from .waiting import PATIENCE_S, wait_until
from .web import accepts, fetch

# The key `storage` of the host's file, for each kind.
STORAGE = {"files": None, "pool": {"pool": "1G"}}


class Paddock:
    def __init__(self, directory, repo, config):
        directory.mkdir()
        self.directory = directory
        self.repo = repo
        self.data = directory / "data"
        self.socket = self.data / "api.sock"
        self.config_file = directory / "paddock.yaml"
        self.log_file = directory / "serve.log"
        self.log_file.touch()
        self.failpoints = Failpoints(directory / "failpoints")
        self.config = {"repo": str(repo.remote), "host": directory.name, "runtime": "embedded",
                       "secrets_dir": f"{directory}-secrets",
                       "storage": STORAGE[os.environ.get("PADDOCK_STORAGE", "files")]}
        self.configure(**config)
        self.daemon = None
        self.host = None
        self.env = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(directory),
            "PADDOCK_DATA_DIR": str(self.data),
            "PADDOCK_FAILPOINTS": str(self.failpoints.directory),
            "ASAN_OPTIONS": f"log_path={directory}/sanitizer",
            "UBSAN_OPTIONS": f"log_path={directory}/sanitizer:print_stacktrace=1",
            **skopeo_environment(directory),
        }

    # The reconciler.

    def configure(self, **config):
        """Changes the host file, for the next start. None removes a key."""
        merged = {**self.config, **config}
        self.config = {key: value for key, value in merged.items() if value is not None}
        self.config_file.write_text(yaml.safe_dump(self.config))

    def start(self, *arguments):
        with self.log_file.open("a") as log:
            self.daemon = subprocess.Popen(
                self.argv("serve", "--config", self.config_file, *arguments), env=self.env,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        wait_until(self._is_serving, "the reconciler listens")
        self.host = wait_until(lambda: Host.find(self.data), "the embedded host runs")
        return self

    def _is_serving(self):
        assert self.daemon.poll() is None, f"serve ended:\n{self.log()}"
        return accepts(self.socket)

    def stop(self, how=signal.SIGTERM):
        """Ends the reconciler alone, and returns its exit status."""
        self.daemon.send_signal(how)
        status = self.daemon.wait(PATIENCE_S)
        # Its API process dies a moment later, and start() would take that one for the next.
        wait_until(lambda: not accepts(self.socket), "nothing listens")
        return status

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        self.stop()
        return self.start()

    def log(self):
        return self.log_file.read_text(errors="replace")

    # Commands. Each requires exit status 0, unless given `status`.

    def argv(self, *arguments):
        return [str(word) for word in (PROGRAM, *arguments)]

    def run(self, *arguments, **options):
        options = {"env": self.env, "cwd": self.repo.work, **options}
        return processes.run(self.argv(*arguments), **options)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.stdout, f"{arguments} exited with {done.returncode}: {done.stderr}"
        return json.loads(done.stdout)

    def sync(self, *arguments, **options):
        return self.run("sync", *arguments, **options)

    def apply(self, files=None, **options):
        """Merges the files and syncs. Returns the commit's id."""
        commit = self.repo.merge(files)
        self.sync(**options)
        return commit

    def declare(self, name, services, status=0, **keys):
        """Applies stacks/NAME.yaml."""
        return self.apply({f"stacks/{name}.yaml": {**keys, "services": services}}, status=status)

    def exec(self, stack, *command, service=None, **options):
        chosen = ["--service", service] if service else []
        return self.run("exec", stack, *chosen, "--", *command, **options)

    def shell(self, stack, script, **options):
        """The output of a script that runs inside the stack."""
        return self.exec(stack, "sh", "-c", script, **options).stdout

    def logs(self, *arguments):
        return self.run("logs", *arguments).stdout

    def traces_of(self, text):
        """The files in the host's directory that hold the text: its log, its data, its mirror."""
        return processes.run(["grep", "-rlF", "--devices=skip", "-f", "-", self.directory],
                             input=text, status=None).stdout.splitlines()

    def wait_for_log(self, stack, text):
        wait_until(lambda: text in self.logs(stack), f"stack {stack} has printed {text!r}")

    def http(self, path, **options):
        return fetch(self.socket, path, **options)

    def key(self, name, *options):
        """A new API key."""
        return self.run("key", "create", name, *options).stdout.strip()

    # What `status` reports.

    def status(self):
        return self.json("status", status=None)

    def stacks(self):
        return {stack["name"]: stack for stack in self.status()["stacks"]}

    def stack(self, name):
        return self.stacks()[name]

    def phase(self, name):
        """None if there is no such stack."""
        return self.stacks().get(name, {}).get("phase")

    def wait_for_phase(self, name, phase):
        wait_until(lambda: self.phase(name) == phase, f"stack {name} is {phase or 'gone'}")

    def wait_for_run(self, run):
        """The workflow's run, as it is once it has ended."""
        def ended():
            now = self.json("workflow", "status", run["id"])
            return now if now["phase"] != "running" else None
        return wait_until(ended, "the run has ended")

    def services(self, stack):
        return {service["name"]: service for service in self.stack(stack)["services"]}

    def pids(self, stack):
        return {name: service["pids"] for name, service in self.services(stack).items()}

    def checkpoints(self, stack):
        listed = self.json("checkpoint", stack, "--list")["checkpoints"]
        return [checkpoint["name"] for checkpoint in listed]

    def disk_used(self, stack):
        return self.stack(stack)["capacity"]["disk"]["used"]

    def url(self, stack, service):
        return self.services(stack)[service]["url"]

    def get(self, stack, service, path="/"):
        """The text that a published service answers with."""
        reply = fetch(self.url(stack, service), path)
        assert reply.status == 200, reply
        return reply.text

    # The audit trail, as far as it has been pushed.

    @property
    def audit_branch(self):
        return f"paddock/audit/{self.config['host']}"

    def audit(self, stack=None):
        trail = read_trail(self.repo.remote, self.audit_branch)
        return [entry for entry in trail if stack in (None, entry["Stack"])]

    def actions(self, stack=None):
        """Such as ["provision started", "provision ok"]."""
        return [f"{entry['Action']} {entry['Result']}" for entry in self.audit(stack)]

    # The end of a test.

    def close(self):
        """Shuts down, and fails if that leaves anything. Pytest shows the log after a failure."""
        self.failpoints.disarm()
        host = Host.find(self.data)
        try:
            self.run("shutdown")
            if self.daemon:
                self.daemon.wait(PATIENCE_S)
            assert self.leftovers(host or self.host) == []
        except BaseException:
            self._end_by_force()
            raise
        finally:
            print(f"--- log of host {self.directory.name} ---\n{self.log()}")
        # The search for leaks says this much of a process that is killed while it exits.
        reports = [line for path in self.directory.glob("sanitizer.*")
                   for line in path.read_text().splitlines()
                   if "Unable to get registers from thread" not in line]
        assert not reports, "\n".join(reports)
        assert "Sanitizer" not in self.log() and "runtime error:" not in self.log()

    def leftovers(self, host):
        mark = f"{self.directory}/"
        left = [f"process {pid} {line}" for pid, line in processes.mentioning(mark).items()]
        left += [f"mount {line}" for line in processes.read("self", "mounts").splitlines()
                 if mark in line]
        if Host.find(self.data):
            left.append("the embedded host")
        if host:
            left += [f"cgroup {path}" for path in host.cgroups if path.exists()]
        return left

    def _end_by_force(self):
        """So that a broken `shutdown` fails one test and does not litter the machine."""
        if self.daemon and self.daemon.poll() is None:
            self.kill()
        if host := Host.find(self.data):
            os.kill(host.pid, signal.SIGKILL)
            wait_until(lambda: not processes.is_alive(host.pid), "the embedded host has died")
        if host := host or self.host:
            for cgroup in sorted(host.all_cgroups(), reverse=True):
                os.rmdir(cgroup)
