"""The real nginx and Caddy in front of a host, with the configurations of examples/proxy.

Only the address and the data directory are replaced. Each runs as `nobody`, and no name is
looked up: a request goes to the loopback port, with the URL's name as its Host.
"""
import os
import socket
import urllib.parse

from .paths import EXAMPLES
from .waiting import PATIENCE_S, wait_until
from .web import accepts, fetch, free_port

NOBODY = 65534

NGINX_MAIN = """
daemon off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    # As in Debian's own configuration, another site takes the names that do not match.
    server { listen 127.0.0.1:%d default_server; return 404; }
    %s
}
"""
CADDY_MAIN = """{
    admin off
    default_bind 127.0.0.1
    http_port %d
}
%s
"""


def _replace(text, old, new):
    assert old in text
    return text.replace(old, new)


class WebServer:
    def __init__(self, directory, spawn):
        self.directory = directory
        self.spawn = spawn
        self.port = free_port()
        self.url = f"http://{{service}}--{{stack}}.preview.example.com:{self.port}"

    def serve(self, paddock):
        example = (EXAMPLES / "proxy" / self.example).read_text()
        return self._start(self.complete(_replace(example, "/var/lib/paddock", str(paddock.data))))

    def serve_api(self, paddock):
        """Passes every request for 127.0.0.1 to the host's `listen`, with the server's defaults."""
        return self._start(self.for_api(paddock.config["listen"]))

    def _start(self, text):
        self.directory.mkdir()
        config = self.directory / self.example
        config.write_text(text)
        config.chmod(0o644)
        os.chown(self.directory, NOBODY, NOBODY)
        server = self.spawn(self.argv(config), user=NOBODY, group=NOBODY, extra_groups=[],
                            env={"HOME": str(self.directory)}, cwd=self.directory)

        def listens():
            assert server.poll() is None, f"the server refuses {self.example}"
            return accepts(self.port)

        wait_until(listens, "the web server listens")
        return self

    def fetch(self, url, path="/", headers=None, **options):
        """`url` is one that Paddock reports."""
        headers = {"Host": urllib.parse.urlsplit(url).netloc, **(headers or {})}
        return fetch(f"http://127.0.0.1:{self.port}", path, headers=headers, **options)

    def get(self, url, path="/"):
        reply = self.fetch(url, path)
        assert reply.status == 200, reply
        return reply.text

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)


class Nginx(WebServer):
    example = "nginx.conf"

    def complete(self, text):
        text = _replace(text, "listen 80;\n    listen [::]:80;", f"listen 127.0.0.1:{self.port};")
        return NGINX_MAIN % (self.port, text)

    def for_api(self, address):
        return NGINX_MAIN % (self.port, "server { listen 127.0.0.1:%d; server_name 127.0.0.1; "
                             "location / { proxy_pass http://%s; } }" % (self.port, address))

    def argv(self, config):
        return ["/usr/sbin/nginx", "-p", self.directory, "-e", "stderr", "-c", config,
                "-g", "error_log stderr;"]


class Caddy(WebServer):
    example = "Caddyfile"

    def complete(self, text):
        return CADDY_MAIN % (self.port, text)

    def for_api(self, address):
        return self.complete(f"http://127.0.0.1 {{\n reverse_proxy {address}\n}}")

    def argv(self, config):
        return ["/usr/bin/caddy", "run", "--config", config]
