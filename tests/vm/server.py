"""The guest as an administrator has it: the package, paddock.service and a local repository."""
import io
import json
import pathlib
import shlex
import tarfile

import yaml

from guest import DIRECTORY, wait_until

PROJECT = pathlib.Path(__file__).resolve().parents[2]
DATA = "/var/lib/paddock"
PACKAGE = "/var/tmp/paddock.deb"
WORK = "/srv/infra"
# Under emulation, a service may need more than the usual minute to become ready.
TIMEOUT = "15m"


def web(text="hello", **keys):
    return {
        "type": "web", "port": 80, "timeout": TIMEOUT,
        "command": f"echo {text} >/tmp/index.html && exec busybox httpd -f -p 127.0.0.1:80 -h /tmp",
        **keys,
    }


class Server:
    def __init__(self, guest):
        self.guest = guest
        self.run = guest.run
        self.succeeds = guest.succeeds

    def upload_package(self):
        self.guest.write(PACKAGE, next(DIRECTORY.glob("build/deb/paddock_*.deb")).read_bytes())

    def install(self):
        self.run(f"dpkg --install {PACKAGE}")

    def unpack(self, files, directory):
        """Copies files or folders of this machine, given by their names in the guest."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            for name, path in files.items():
                tar.add(path, name)
        self.guest.write("/var/tmp/upload.tgz", archive.getvalue())
        self.run(f"tar -xf /var/tmp/upload.tgz -C {directory} --no-same-owner --no-overwrite-dir")

    def forget(self):
        """Leaves the program installed, and nothing else of an earlier story."""
        self.run(f"""
            systemctl disable --now --no-reload paddock || true
            ! command -v paddock || paddock shutdown
            ! mountpoint -q {DATA} || umount {DATA}
            rm -rf {DATA} /etc/paddock/* /srv/*
            if rm -r /etc/systemd/system/paddock.service.d; then systemctl daemon-reload; fi""")

    def serve(self, **config):
        """Starts the service, on an empty repository."""
        host_file = yaml.safe_dump({"repo": WORK, **config})
        self.run(f"""
            git init -q -b main {WORK} && cd {WORK}
            git config user.name dev && git config user.email dev@example.test
            mkdir stacks && touch stacks/README && git add -A && git commit -qm Begin
            mkdir -p /etc/paddock && printf %s {shlex.quote(host_file)} >/etc/paddock/paddock.yaml
            systemctl enable --now --no-reload paddock""")

    def declare(self, status=0, **stacks):
        """Merges each stack, or its removal for None, and syncs."""
        steps = [f"printf %s {shlex.quote(yaml.safe_dump(spec))} >stacks/{name}.yaml" if spec
                 else f"rm stacks/{name}.yaml" for name, spec in stacks.items()]
        self.run("\n".join([f"cd {WORK}", *steps, "git add -A", "git commit -qm Change"]))
        self.run("paddock sync", status)

    def example(self, name):
        """Copies an installed example into the repository, and returns its stack to declare."""
        self.run(f'cp -R "$(dirname "$(command -v paddock)")"/../share/paddock/examples/{name}/. '
                 + WORK)
        spec = yaml.safe_load(self.run(f"cat {WORK}/stacks/{name}.yaml"))
        for service in spec["services"].values():
            if service.get("type") != "cron":
                service["timeout"] = TIMEOUT
        return spec

    def stacks(self):
        report = json.loads(self.guest.attempt("paddock status --json").stdout)
        return {stack["name"]: stack for stack in report["stacks"]}

    def services(self, stack):
        return {service["name"]: service for service in self.stacks()[stack]["services"]}

    def pids(self, stack):
        return {name: service["pids"] for name, service in self.services(stack).items()}

    def get(self, stack, service, path="/", options=""):
        return self.run(f"curl -fsS {options} {self.services(stack)[service]['url']}{path}")

    def shell(self, stack, script, status=0):
        return self.run(f"paddock exec {stack} -- sh -c {shlex.quote(script)}", status)

    def actions(self):
        """The subjects of the audit branch, oldest first."""
        return self.run(f"git -C {WORK} log --reverse --format=%s paddock/audit/guest").splitlines()

    def property(self, unit, name):
        return self.run(f"systemctl show --value -p {name} {unit}")

    def await_success(self, script):
        wait_until(lambda: self.succeeds(script), f"this succeeds: {script}")

    def footprint(self):
        """All that the machine has of stacks, other than their data."""
        return set(self.run(f"""
            {{ systemctl list-units --all --plain --no-legend 'paddock[-_]*' | cut -d' ' -f1
              find /run/systemd/system /run/systemd/system.control /run/systemd/transient \\
                  /run/userdb /run/paddock-host -maxdepth 2 -path '*paddock*' ! -path '*.d/*'
              find /sys/fs/cgroup -type d -path '*/paddock.slice/*'
              grep -o ' {DATA}/[^ ]*' /proc/1/mounts
              /sbin/losetup -nO BACK-FILE | grep {DATA}/
            }} 2>/dev/null || true""").split())
