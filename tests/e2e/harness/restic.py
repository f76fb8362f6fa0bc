"""An empty restic repository in a directory, and the real restic to look into it."""
import base64
import hashlib
import json
import os
import shutil

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.poly1305 import Poly1305

from . import processes

# Any irreducible polynomial of degree 53 will do.
CHUNKER_POLYNOMIAL = "25b468838dcb75"


def _base64(data):
    return base64.b64encode(data).decode()


def _parts(key):
    """The key for AES, and the halves k and r of the key for Poly1305-AES."""
    return key[:32], key[32:48], key[48:]


def _encrypt(key, document):
    secret, k, r = _parts(key)
    nonce = os.urandom(16)
    text = Cipher(algorithms.AES(secret), modes.CTR(nonce)).encryptor().update(
        json.dumps(document).encode())
    mask = Cipher(algorithms.AES(k), modes.ECB()).encryptor().update(nonce)
    return nonce + text + Poly1305.generate_tag(r + mask, text)


def _create(repository, password):
    """Writes an empty repository, in the format of restic's design document.

    `restic init` tunes scrypt so that every later command spends half a second on the password, and
    has no option for less.
    """
    for name in ("data", "index", "keys", "locks", "snapshots"):
        (repository / name).mkdir(parents=True)
    master, salt = os.urandom(64), os.urandom(64)
    secret, k, r = map(_base64, _parts(master))
    derived = hashlib.scrypt(password.encode(), salt=salt, n=2, r=1, p=1, dklen=64)
    key = json.dumps({
        "kdf": "scrypt", "N": 2, "r": 1, "p": 1, "salt": _base64(salt),
        "data": _base64(_encrypt(derived, {"encrypt": secret, "mac": {"k": k, "r": r}}))}).encode()
    (repository / "keys" / hashlib.sha256(key).hexdigest()).write_bytes(key)
    (repository / "config").write_bytes(_encrypt(master, {
        "version": 2, "id": os.urandom(32).hex(), "chunker_polynomial": CHUNKER_POLYNOMIAL}))


class Restic:
    PASSWORD = "correct horse battery staple"

    def __init__(self, directory):
        directory.mkdir()
        self.repository = directory / "repository"
        self.password_file = directory / "password"
        self.password_file.write_text(self.PASSWORD + "\n")
        self.config = {"repository": str(self.repository), "password_file": str(self.password_file)}
        _create(self.repository, self.PASSWORD)

    def remove(self):
        """For a story in which Paddock finds no repository, and has to create it."""
        shutil.rmtree(self.repository)

    def run(self, *arguments):
        return processes.run(["restic", "--no-cache", "--repo", self.repository,
                              "--password-file", self.password_file, *arguments]).stdout

    def snapshots(self):
        return json.loads(self.run("snapshots", "--json", "--no-lock"))
