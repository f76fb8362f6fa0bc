"""A restic repository in a directory, and the real restic to look into it."""
import json

from . import processes


class Restic:
    PASSWORD = "correct horse battery staple"

    def __init__(self, directory):
        directory.mkdir()
        self.repository = directory / "repository"
        self.password_file = directory / "password"
        self.password_file.write_text(self.PASSWORD + "\n")
        self.config = {"repository": str(self.repository), "password_file": str(self.password_file)}

    def run(self, *arguments):
        return processes.run(["restic", "--no-cache", "--repo", self.repository,
                              "--password-file", self.password_file, *arguments]).stdout

    def snapshots(self):
        return json.loads(self.run("snapshots", "--json", "--no-lock"))
