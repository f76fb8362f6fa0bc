"""Crashing or holding Paddock at the places that reconciler/base/failpoint.h describes."""
from .waiting import wait_until


class Failpoints:
    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()

    def _arm(self, name, effect):
        aside = self.directory / "arming"
        aside.write_text(effect)
        aside.rename(self.directory / name)

    def crash_at(self, name):
        self.resume(name)
        self._arm(name, "kill")

    def pause_at(self, name):
        self.resume(name)
        self._arm(name, "pause")

    def move_on(self, paused_at, name):
        """Resumes, and pauses at the next failpoint of that name, which may be the same."""
        self._arm(name, "pause")
        self.resume(paused_at)
        wait_until(lambda: not (self.directory / name).exists(), f"failpoint {name} fires")

    def wait_for(self, name):
        wait_until((self.directory / f"{name}.hit").exists, f"failpoint {name} fires")

    def wait_for_more(self, name, count):
        """Until the failpoint has been passed that often from now on."""
        wanted = self.trace().count(name) + count
        wait_until(lambda: self.trace().count(name) >= wanted, f"failpoint {name} is passed again")

    def resume(self, name):
        (self.directory / f"{name}.hit").unlink(missing_ok=True)

    def trace(self):
        """Every failpoint passed so far, in order."""
        path = self.directory / "trace"
        return path.read_text().split() if path.exists() else []

    def disarm(self):
        for path in self.directory.iterdir():
            path.unlink(missing_ok=True)
