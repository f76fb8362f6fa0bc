"""The end of a stack's transcript, its final patch, and what a failing disk does to both."""
from harness import processes, wait_until
from harness.aftermath import executors_ending, expect_sound_trail, inventory, kill_host
from harness.api import User
from harness.own_disk import OnOwnDisk, tmpfs
from harness.transcripts import STAGING, agent, file_of, read, shell, staging, story, up
from test_workflows import APPROVE, FILES, commit, workflow


def test_the_final_patch_follows_the_stop_and_never_fails_the_removal(paddock, background):
    staging(paddock)
    before = inventory(paddock)

    def end(script, how, *options):
        up(paddock, *options)
        shell(paddock, script)
        how()
        wait_until(lambda: read(paddock)["ended"], "the stack has ended")
        *_, patch, last = read(paddock)["entries"]
        assert (patch["kind"], last["result"]) == ("patch", "ok")
        return patch

    def down():
        paddock.run("down", "mine")

    def crash_after_erasing():
        [service] = paddock.pids("mine")["api"]
        paddock.failpoints.pause_at("destroy.sandbox-removed")
        background(paddock.run, "down", "mine", status=None)
        paddock.failpoints.wait_for("destroy.sandbox-removed")
        assert not processes.is_alive(service)
        assert not list(paddock.data.glob("transcripts/*.patch"))
        paddock.failpoints.move_on("destroy.sandbox-removed", "destroy.storage-erased")
        paddock.kill()
        paddock.failpoints.resume("destroy.storage-erased")
        paddock.start()

    assert "+crashed" in end("echo crashed >note", crash_after_erasing)["patch"]
    patch = end("cd /repo; echo top >NEWS; git add NEWS; git commit -qm News; echo more >app/new",
                down, "--checkout")["patch"]
    assert "+++ b/NEWS\n" in patch and "+++ b/app/new\n" in patch and "stacks/" not in patch
    assert "Permission denied" in end("echo >note; chmod 0 note", down)["error"]
    assert "could not be taken" in paddock.run("transcript", "mine", "--patch", status=1).stderr
    assert end("seq 400000 >big", down)["truncated"]
    assert "only the first" in paddock.run("transcript", "mine", "--patch", status=1).stderr
    wait_until(lambda: not inventory(paddock) - before, "nothing is left over")
    expect_sound_trail(paddock)


def test_an_executor_that_keeps_dying_over_the_patch_holds_up_no_removal(paddock, background):
    staging(paddock)
    before = inventory(paddock)
    up(paddock)
    shell(paddock, "echo lost >note")

    paddock.failpoints.pause_at("destroy.sandbox-removed")
    background(paddock.run, "down", "mine", status=None)
    paddock.failpoints.wait_for("destroy.sandbox-removed")
    for _ in range(3):
        # In a removal, only the patch's sandbox defines a unit.
        paddock.failpoints.crash_at("definition.written")
        paddock.failpoints.move_on("destroy.sandbox-removed", "destroy.sandbox-removed")
    paddock.failpoints.resume("destroy.sandbox-removed")

    wait_until(lambda: read(paddock)["ended"], "the stack has ended")
    patch = read(paddock)["entries"][-2]
    assert patch["error"] == "each attempt to take it was interrupted"
    wait_until(lambda: not inventory(paddock) - before, "nothing is left over")


def test_an_expiry_that_a_reboot_interrupts_has_its_patch(make_paddock, storage):
    paddock = make_paddock(storage=storage).start()
    staging(paddock)
    up(paddock, "-", input="capacity: {disk: 64M}")
    shell(paddock, "echo expired >note")
    paddock.failpoints.pause_at("destroy.sandbox-removed")
    paddock.repo.merge({"stacks/staging.yaml": {**STAGING, "children": {"max_ttl": "1s"}}})
    paddock.failpoints.wait_for("destroy.sandbox-removed")
    with executors_ending(paddock):
        paddock.kill()
    kill_host(paddock)
    paddock.start()
    wait_until(lambda: read(paddock)["ended"], "the stack has ended")
    assert story(read(paddock))[-2:] == ["patch ok", "expire ok"]
    assert "+expired" in paddock.run("transcript", "mine", "--patch").stdout


def test_a_full_disk_refuses_commands_but_no_removal_and_is_no_tampering(
        scratch, repo, spawn, cleanup):
    paddock = OnOwnDisk(scratch / "host", repo, spawn, tmpfs("64k"), "data/transcripts")
    cleanup.callback(paddock.close)
    staging(paddock.start())
    up(paddock)
    shell(paddock, "seq 2000 >note")
    paddock.fill_up(64 << 10)
    refused = shell(paddock, f": {'x' * 9000}; touch /src/ran", "--timeout", "1m", status=1)
    assert "No space left" in refused.stderr
    assert paddock.run("diff", "mine").stdout.count("diff --git") == 1
    paddock.run("down", "mine")
    paddock.sync()
    assert "its final patch is lost" in paddock.audit("mine")[-1].body
    transcript = read(paddock)
    assert transcript["intact"] and transcript["ended"] and transcript["lost"] > 0
    assert "for lack of room" in paddock.run("transcript", "mine").stdout


def test_a_patch_with_no_room_is_not_reported_as_interrupted(scratch, repo, spawn, cleanup):
    paddock = OnOwnDisk(scratch / "host", repo, spawn, tmpfs("128k"), "data/transcripts")
    cleanup.callback(paddock.close)
    staging(paddock.start())
    up(paddock)
    shell(paddock, "seq 40000 >note")
    paddock.run("down", "mine")

    wait_until(lambda: read(paddock)["ended"], "the stack has ended")
    assert read(paddock)["entries"][-2]["error"] == "it could not be stored on the host"


def test_a_transcript_that_cannot_be_synced_refuses_commands_and_holds_up_nothing_else(paddock):
    staging(paddock)
    up(paddock)
    path = file_of(paddock, read(paddock))
    # It can be written to, and fdatasync() fails.
    path.unlink()
    path.symlink_to("/dev/null")

    assert "cannot write" in shell(paddock, "touch /src/ran", status=1).stderr
    assert paddock.run("diff", "mine").stdout == ""
    paddock.run("down", "mine")
    paddock.sync()
    assert list(paddock.stacks()) == ["staging"]


def test_the_patch_is_of_the_restored_files_and_a_command_ends_before_it(paddock):
    staging(paddock)
    user = agent(paddock)
    up(user, "--checkout")
    shell(user, "git switch -qc other; echo kept >a; git add a; git commit -qm Kept")
    user.run("checkpoint", "mine", "good")
    shell(user, "echo undone >b")
    user.run("restore", "mine", "good")
    shell(user, "echo serving; touch /tmp/up; exec sleep 1000", "--detach")
    shell(user, "until [ -e /tmp/up ]; do sleep 0.01; done")
    user.run("down", "mine")

    *_, command, patch, _ = read(user)["entries"]
    assert command["detached"] and command["stdout"]["head"] == "serving\n"
    assert "+kept" in patch["patch"] and "undone" not in patch["patch"]


def test_the_key_that_started_a_run_reads_its_transcript(paddock):
    paddock.apply({**FILES, "workflows/w.yaml": workflow({"qa": f"{commit()}; {APPROVE}"})})
    ann, bob = [User(paddock, PADDOCK_API_KEY=paddock.key(name, "--workflow", "w"))
                for name in ("ann", "bob")]
    run = ann.out("workflow", "run", "w", "--task", "Fix it").split()[1].rstrip(":")
    paddock.sync()

    assert "task: Fix it" in ann.out("transcript", f"run-{run}")
    assert "has no stack" in bob.run("transcript", f"run-{run}", status=1).stderr
