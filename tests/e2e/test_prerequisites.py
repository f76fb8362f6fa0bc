"""Without root, or on a host that lacks something, the message says what and what to do."""
import re
import shutil

import pytest

from harness import BUILD, PROGRAM, PROJECT, idle
from harness.processes import read, run

NOBODY = 65534


@pytest.fixture
def as_nobody(scratch):
    """Runs a copy of the program, since that user may be unable to reach the build."""
    shutil.copytree(BUILD / "libexec", scratch / "bin/libexec")
    program = shutil.copy(PROGRAM, scratch / "bin")

    def run_program(paddock, *arguments, status):
        done = run([program, *arguments], status, env=paddock.env, cwd=paddock.repo.work,
                   user=NOBODY, group=NOBODY, extra_groups=[])
        return done.stdout + done.stderr
    return run_program


def test_without_root_the_hint_is_sudo(paddock, as_nobody):
    paddock.declare("shop", {"mailer": idle()})
    pids = paddock.pids("shop")
    for command in (f"serve --config {paddock.config_file}", "doctor", "shutdown", "sync",
                    "exec shop -- true", "logs shop", "service stop shop mailer"):
        assert "sudo" in as_nobody(paddock, *command.split(), status=1), command
    assert paddock.pids("shop") == pids


def test_a_checkout_needs_neither_root_nor_a_reconciler(make_paddock, repo, as_nobody):
    paddock = make_paddock()
    repo.commit({"stacks/shop.yaml": {"services": {"mailer": idle()}}})
    run(["chown", "-R", f"{NOBODY}:{NOBODY}", repo.work])
    as_nobody(paddock, "validate", status=0)
    assert "mailer" in as_nobody(paddock, "plan", "--from", "HEAD~", status=0)


@pytest.mark.parametrize("command", ["doctor", "serve"])
@pytest.mark.parametrize("package, hide", [
    ("systemd", "mount -t tmpfs none /usr/lib/systemd"),
    ("git", "PATH=/nonexistent"),
], ids=["systemd", "git"])
def test_a_missing_program_is_named_with_its_package(make_paddock, command, package, hide):
    paddock = make_paddock()
    argv = paddock.argv(command, *(["--config", paddock.config_file] if command == "serve" else []))
    done = run(["unshare", "--mount", "sh", "-c", f'{hide} && exec "$@"', "sh", *argv],
               status=1, env=paddock.env)
    assert re.search(rf"install.* '?{package}\b", done.stdout + done.stderr)


def test_make_names_the_packages_that_the_build_lacks(scratch):
    env = {"PATH": "/usr/bin:/bin", "PKG_CONFIG_LIBDIR": str(scratch)}
    errors = run(["make", "-C", PROJECT, f"BUILD={scratch}/build"], status=2, env=env).stderr
    assert "libgit2-dev" in errors and "sudo make deps" in errors


# Each is a command that turns the hybrid layout of control groups into this one.
LAYOUTS = {"hybrid": "true", "legacy": "umount --all --types cgroup2",
           "unified": "umount --all --types cgroup"}


def run_with_cgroups(paddock, change, systemd_version, *arguments, status):
    """Runs a command in a mount namespace of its own, where systemd claims that version."""
    mounts = read("self", "mounts")
    if "name=systemd" not in mounts or " cgroup2 " not in mounts:
        pytest.skip("this machine does not have the hybrid layout of control groups")
    claim = paddock.directory / "systemd"
    claim.write_text(f"#!/bin/sh\necho 'systemd {systemd_version} ({systemd_version}.1-1)'\n")
    claim.chmod(0o755)
    script = f'{change} && mount --bind {claim} /lib/systemd/systemd && exec "$@"'
    argv = paddock.argv(*arguments, "--config", paddock.config_file)
    return run(["unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh", *argv],
               status, env=paddock.env)


@pytest.mark.parametrize("command", ["doctor", "serve"])
@pytest.mark.parametrize("layout, version", [("hybrid", 258), ("legacy", 260)])
def test_a_systemd_that_cannot_use_these_cgroups_is_named(make_paddock, command, layout, version):
    done = run_with_cgroups(make_paddock(), LAYOUTS[layout], version, command, status=1)
    assert re.search(rf"systemd {version} .* the {layout} layout\n *hint: .*version 2",
                     done.stdout + done.stderr)


@pytest.mark.parametrize("layout, version", [("hybrid", 257), ("legacy", 257), ("unified", 258)])
def test_a_systemd_that_can_use_these_cgroups_passes(make_paddock, layout, version):
    report = run_with_cgroups(make_paddock(), LAYOUTS[layout], version, "doctor", status=0).stdout
    assert f"systemd {version}" in report


def test_controllers_that_systemd_would_not_get_are_not_promised(make_paddock):
    report = run_with_cgroups(make_paddock(), "umount /sys/fs/cgroup/systemd", 258, "doctor",
                              status=0).stdout
    assert re.search(r"warning +controllers .*memory.* cannot be limited", report)
