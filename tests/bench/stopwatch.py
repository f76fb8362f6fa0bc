"""One way to tell "ready" for Paddock, the floor and the pod: an answer from inside."""
import ctypes
import os
import socket
import statistics
import time

PORTS = range(8001, 8007)
PATIENCE_S = 600
# Looking more often would take a noticeable share of the processors from what is timed.
PAUSE_S = 0.002
CLONE_NEWNET = 0x40000000

libc = ctypes.CDLL(None, use_errno=True)
OWN_NETWORK = os.open("/proc/self/ns/net", os.O_RDONLY)


def now_ms():
    return time.perf_counter() * 1000


def spin_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(PAUSE_S)
    return value


def _network_of(pid_file, proc):
    """The network of the first process in the file, once that is not the machine's own.

    A launcher starts in the machine's, which an embedded host shares. The descriptor that is
    checked is the one that is entered, so it does not matter when the process moves.
    """
    try:
        with open(pid_file) as pids:
            network = os.open(f"{proc}/{int(pids.readline())}/ns/net", os.O_RDONLY)
    except (OSError, ValueError):
        return None
    if not os.path.sameopenfile(network, OWN_NETWORK):
        return network
    os.close(network)
    return None


def _enter(network):
    if libc.setns(network, CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "cannot enter a network")


def _answers(port, text):
    with socket.socket() as link:
        if link.connect_ex(("127.0.0.1", port)) != 0:
            return False
        try:
            link.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return link.makefile("rb").read().endswith(text.encode())
        except ConnectionError:
            return False


def await_answers(pid_file, text, ports=PORTS, proc="/proc"):
    """Until each port has served the text, on the loopback of the process in the file."""
    network = spin_until(lambda: _network_of(pid_file, proc), f"{pid_file} names a process")
    _enter(network)
    try:
        for port in ports:
            spin_until(lambda: _answers(port, text), f"port {port} answers")
    finally:
        _enter(OWN_NETWORK)
        os.close(network)


def in_turn(rounds, **contenders):
    """Each is called once a round, and gives a time or a tuple of them. Returns the medians.

    A first round warms the caches, and does not count.
    """
    samples = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            samples[name].append(contender())
    return {name: tuple(map(statistics.median, zip(*times[1:]))) if isinstance(times[0], tuple)
            else statistics.median(times[1:]) for name, times in samples.items()}
