"""What clients see: during deploys, through a published port, and from a sleeping stack."""
import collections
import http.client
import re
import threading
import time
import urllib.parse

import usage
from harness import fetch, processes
from harness.web_servers import Nginx
from harness.traffic import ask, connect, sample
from site_under_test import PAGE, spec
from stopwatch import PORTS, in_turn, now_ms, spin_until

DEPLOYS, CLIENTS, PAUSE_S = 20, 4, 0.02
ROUNDS, LOAD_S = 5, 3
# A broken release answers 500, exits at once, or fails `verify`, in turn.
BROKEN = [{"env": {"BROKEN": "1"}, "timeout": "2s"}, {"command": "exit 1"}, {}]
VERIFY = {"good": "curl -fs http://api:8000/ | grep -q good"}


class Clients:
    """They ask through nginx until told to stop. With one upstream, nginx repeats no request."""

    def __init__(self, nginx, url):
        self.nginx, self.host = nginx, urllib.parse.urlsplit(url).netloc
        self.results = []
        self.ending = threading.Event()
        self.threads = [threading.Thread(target=self._run) for _ in range(CLIENTS)]
        for thread in self.threads:
            thread.start()

    def _run(self):
        while not self.ending.wait(PAUSE_S):
            began = now_ms()
            try:
                connection = connect(f"http://127.0.0.1:{self.nginx.port}")
                answer = ask(connection, headers={"Host": self.host})
                connection.close()
            except (OSError, http.client.HTTPException) as error:
                answer = type(error).__name__
            self.results.append((answer.startswith("good"), now_ms() - began))

    def stop(self):
        self.ending.set()
        for thread in self.threads:
            thread.join()


def deploys(bench):
    for mode in ("overlap", "restart"):
        nginx = Nginx(bench.directory / f"nginx-{mode}", lambda argv, **options:
                      bench.cleanup.enter_context(processes.running(argv, **options)))
        paddock = bench.site(mode, url=nginx.url).paddock
        nginx.serve(paddock)
        paddock.declare("shop", {"api": sample("good", deploy=mode)}, verify=VERIFY)
        clients = Clients(nginx, paddock.url("shop", "api"))
        bench.cleanup.callback(clients.stop)
        for number in range(DEPLOYS):
            bad = mode == "overlap" and number % 2
            keys = BROKEN[number % len(BROKEN)] if bad else {}
            api = sample(f"{'bad' if bad else 'good'} {number}", deploy=mode, **keys)
            paddock.declare("shop", {"api": api}, verify=VERIFY, status=int(bad))
            time.sleep(0.5)
        clients.stop()
        counts = collections.Counter(good for good, _ in clients.results)
        longest = max(took for _, took in clients.results)
        releases = "half of them bad" if mode == "overlap" else "all good"
        bench.row(f"failed requests in {DEPLOYS} deploys with `{mode}`, {releases}",
                  f"{counts[False]} of {len(clients.results):,}; the longest took {longest:.0f} ms",
                  "0", counts[False] == 0)


NGINX = """
daemon off; master_process off; pid /tmp/nginx.pid; error_log stderr;
events {}
http {
    access_log off; keepalive_requests 100000000;
    client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp;
    scgi_temp_path /tmp; uwsgi_temp_path /tmp;
    server { listen 127.0.0.1:8000; return 200 hello; }
}
"""
HAPROXY = """
defaults
    mode tcp
    timeout connect 5s
    timeout client 1m
    timeout server 1m
listen relay
    bind 127.0.0.1:9000
    server api 127.0.0.1:8000
"""


def forwarding(bench):
    site = bench.site("forwarding")
    paddock = site.paddock
    paddock.repo.write({"app/nginx.conf": NGINX})
    paddock.declare("shop", {"api": {"type": "web", "port": 8000, "source": "app",
                                     "command": "exec nginx -e stderr -c /src/nginx.conf"}})
    site.settle()
    inside = ["nsenter", f"--net=/proc/{paddock.host.holder('shop')}/ns/net"]
    config = bench.directory / "haproxy.cfg"
    config.write_text(HAPROXY)
    bench.cleanup.enter_context(processes.running([*inside, "/usr/sbin/haproxy", "-f", config]))
    spin_until(lambda: processes.run([*inside, "curl", "-fs", "--noproxy", "*", "127.0.0.1:9000"],
                                     status=None).returncode == 0, "HAProxy listens")

    def rate(place, url, connections):
        said = processes.run([*place, "wrk", "-t1", f"-c{connections}", f"-d{LOAD_S}s", url]).stdout
        assert "errors" not in said and "Non-2xx" not in said, said
        return float(re.search(r"Requests/sec:\s*(\S+)", said)[1])

    url = paddock.url("shop", "api")
    for count in (32, 1):
        seen = in_turn(ROUNDS, direct=lambda: rate(inside, "http://127.0.0.1:8000", count),
                       haproxy=lambda: rate(inside, "http://127.0.0.1:9000", count),
                       paddock=lambda: rate([], url, count))
        ours = f"{seen['paddock']:,.0f} a second"
        ratio, to_haproxy = seen["paddock"] / seen["direct"], seen["paddock"] / seen["haproxy"]
        bench.row(f"keep-alive requests through a published port, {count} at a time",
                  f"{ours}; direct {seen['direct']:,.0f}: {ratio:.2f}", "at least 0.6",
                  ratio >= 0.6)
        bench.row("the same", f"{ours}; HAProxy {seen['haproxy']:,.0f}: {to_haproxy:.2f}",
                  "at least 1", to_haproxy >= 1)


def sleep(bench):
    site = bench.site("sleep")
    paddock = site.paddock
    paddock.apply({"stacks/shop.yaml": spec(sleep="2s")})
    url = paddock.url("shop", f"s{PORTS[0]}")

    def fall_asleep():
        paddock.wait_for_phase("shop", "sleeping")
        site.settle()

    def wake():
        fall_asleep()
        began = now_ms()
        assert fetch(url).text == PAGE
        took = now_ms() - began
        fall_asleep()
        return took

    seen = in_turn(15, wake=wake, push=site.up_and_down)
    bench.within("the first answer from that stack asleep", seen["wake"], "its push to ready",
                 seen["push"][0], 1)
    charged = paddock.stack("shop")["capacity"]["memory"]["used"] / 1e6
    left = usage.helpers(paddock.host)
    bench.row("its memory while it sleeps",
              f"{charged:.2f} MB in its control group; {len(left)} process of "
              f"{usage.proportional_mb(left):.2f} MB", "under 1 MB", charged < 1)
