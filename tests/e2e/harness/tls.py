"""Self-signed certificates for a host that listens on loopback."""
from .processes import run


def certify(directory, name):
    """The key `tls` of a host's file."""
    files = {"cert_file": f"{directory}/{name}.crt", "key_file": f"{directory}/{name}.key"}
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
         "-out", files["cert_file"], "-keyout", files["key_file"]])
    return files
