"""Waiting for a condition, in place of sleeping."""
import os
import time

# Reached only when something is wrong, so it is generous enough for a busy machine.
PATIENCE_S = int(os.environ.get("PADDOCK_PATIENCE", "90"))


def wait_until(condition, what, patience_s=PATIENCE_S, longest_pause_s=0.25):
    """Returns the first true value of condition(). `what` ends the sentence "waiting until"."""
    deadline = time.monotonic() + patience_s
    pause = 0.01
    while True:
        asked = time.monotonic()
        if value := condition():
            return value
        now = time.monotonic()
        assert now < deadline, f"gave up waiting until {what}"
        # A costly condition is asked less often, since it takes time from the work that it awaits.
        time.sleep(min(max(pause, 2 * (now - asked)), longest_pause_s))
        pause = min(pause * 1.5, longest_pause_s)
