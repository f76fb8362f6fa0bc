"""`shutdown` says what it waits for, although it has no reconciler to ask."""
import signal

from test_waiting import Command


def test_shutdown_names_a_reconciler_that_is_slow_to_end(paddock, spawn):
    paddock.daemon.send_signal(signal.SIGSTOP)
    try:
        shutdown = Command(paddock, spawn, "shutdown")
        shutdown.says("waiting for the reconciler to end")
    finally:
        paddock.daemon.send_signal(signal.SIGCONT)
    assert "nothing runs" in shutdown.result()
