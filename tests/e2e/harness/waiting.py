"""Waiting for a condition, in place of sleeping."""
import os
import time

# Reached only when something is wrong, so it is generous enough for a busy machine.
PATIENCE_S = int(os.environ.get("PADDOCK_PATIENCE", "90"))


def wait_until(condition, what, patience_s=PATIENCE_S, longest_pause_s=0.25):
    """Returns the first true value of condition(). `what` ends the sentence "waiting until"."""
    deadline = time.monotonic() + patience_s
    pause = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause_s)
    return value
