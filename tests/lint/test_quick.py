"""`make quick` runs one story of every file that it does not leave out by name."""
import pathlib
import runpy
import subprocess
import sys

PROJECT = pathlib.Path(__file__).resolve().parents[2]


def test_each_file_gives_one_story_and_no_exception_is_stale():
    listing = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.quick", "--collect-only", "-q", "tests/e2e"],
        cwd=PROJECT, check=True, capture_output=True, text=True).stdout
    chosen = [pathlib.Path(line.split("::")[0]).name for line in listing.splitlines()
              if "::" in line]
    plugin = runpy.run_path(str(PROJECT / "tests/quick.py"))
    files = sorted(path.name for path in PROJECT.glob("tests/e2e/test_*.py"))

    assert sorted([*chosen, *plugin["LEFT_OUT"]]) == files
    assert set(plugin["INSTEAD"]) <= set(chosen)
