"""`up` tells when the cause of its wait changes from a lack of room to the start itself."""
from harness import idle
from test_waiting import Command, job


def test_up_tells_each_cause_after_it_has_had_to_wait_its_turn(paddock, spawn):
    paddock.declare("shop", {"w": idle()}, children={"max": 1})
    paddock.run("up", "--parent", "shop", "--name", "first")
    paddock.repo.write({"second.yaml": {"parent": "shop", "services": {"seed": job("seed")}}})
    up = Command(paddock, spawn, "up", paddock.repo.work / "second.yaml", "--name", "second")
    up.says("children.max")
    paddock.run("down", "first")
    up.says("waiting for stack second: seed")
    paddock.exec("second", "touch", "/state/seed")
    assert up.result() == "second\n"
