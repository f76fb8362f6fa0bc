"""Debian's pebble, as a certificate authority on loopback that really validates its challenges.

Its name server is pebble-challtestsrv, which answers 127.0.0.1 for every name.
"""
import json
import re
import ssl
import urllib.request

from .tls import certify
from .waiting import PATIENCE_S, wait_until
from .web import accepts, free_port


class Pebble:
    """`front.host_file(pebble=Pebble(directory, spawn, front))` has a host use it."""

    def __init__(self, directory, spawn, front):
        directory.mkdir()
        self.log_file = directory / "pebble.log"
        self.root_certificate = directory / "root.crt"
        port, management, dns = free_port(), free_port(), free_port()
        own = certify(directory, "pebble")
        config = directory / "pebble.json"
        config.write_text(json.dumps({"pebble": {
            "listenAddress": f"127.0.0.1:{port}",
            "managementListenAddress": f"127.0.0.1:{management}",
            "certificate": own["cert_file"], "privateKey": own["key_file"],
            "httpPort": front.http_port, "tlsPort": front.https_port}}))
        self.keys = {"acme": f"https://127.0.0.1:{port}/dir", "acme_ca_file": own["cert_file"],
                     "email": "ops@example.test"}

        with self.log_file.open("w") as log:
            spawn(["pebble-challtestsrv", "-dns01", f"127.0.0.1:{dns}", "-defaultIPv6", "",
                   "-http01", "", "-https01", "", "-tlsalpn01", "",
                   "-management", f"127.0.0.1:{free_port()}"], stdout=log, stderr=log)
            spawn(["/usr/bin/pebble", "-config", config, "-dnsserver", f"127.0.0.1:{dns}"],
                  env={"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0"},
                  stdout=log, stderr=log)
        wait_until(lambda: all(map(accepts, (port, management, dns))), "pebble listens")

        context = ssl.create_default_context(cafile=own["cert_file"])
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=context))
        with opener.open(f"https://127.0.0.1:{management}/roots/0", timeout=PATIENCE_S) as reply:
            self.root_certificate.write_bytes(reply.read())

    def orders(self):
        """How many certificates have been asked for."""
        return self.log_file.read_text().count("Added order")

    def validated(self):
        """The names whose challenges it has tried."""
        return set(re.findall(r'Pulled a task.*?Value:"([^"]+)"', self.log_file.read_text()))
