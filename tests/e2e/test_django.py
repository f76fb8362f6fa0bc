"""examples/django: deploys behind nginx that lose no request and no task, good or broken."""
import contextlib
import json
import subprocess
import urllib.parse

from harness import wait_until
from harness.receiver import Receiver
from harness.traffic import Load

VIEWS = "app/orders/views.py"
PSQL = 'PGPASSWORD=$DB_PASSWORD exec psql --quiet --no-align --tuples-only "$@"'
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
FAILED, RECOVERED = ("failed", "orders"), ("recovered", "orders")


def sql(paddock, statement):
    return paddock.exec("orders", "sh", "-c", PSQL, "psql", "-c", statement).stdout.strip()


@contextlib.contextmanager
def lock(paddock, spawn, statement):
    """Holds the statement's locks in PostgreSQL, so that whatever needs them stays under way."""
    psql = spawn(paddock.argv("exec", "orders", "--", "sh", "-c", PSQL), env=paddock.env,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with psql.stdin:
        print(f"BEGIN; {statement}; SELECT 'locked';", file=psql.stdin, flush=True)
        assert psql.stdout.readline() == "locked\n"
        yield


def blocked(paddock):
    return int(sql(paddock, "SELECT count(*) FROM pg_locks WHERE NOT granted"))


def summary(version):
    return json.dumps({"version": version, "orders": 2})


def test_a_deploy_under_load_loses_nothing_and_a_broken_one_is_told_but_never_seen(
        make_paddock, repo, nginx, scratch, cleanup, spawn, background):
    def place(item):
        """Returns the path of the order."""
        reply = nginx.fetch(url, "/orders", FORM, method="POST", body=f"item={item}&cents=2400")
        assert reply.status == 201 and reply.json()["url"].startswith(f"{url}/orders/")
        return reply.json()["url"].removeprefix(url)

    def invoice(order):
        return wait_until(lambda: nginx.fetch(url, order).json()["invoice"], "it has an invoice")

    def release(version):
        return views.replace('VERSION = "1.0"', f'VERSION = "{version}"')

    receiver = cleanup.enter_context(Receiver(scratch))
    paddock = make_paddock(url=nginx.url, notify=[receiver.target]).start()
    nginx.serve(paddock)
    repo.copy_example("django")
    paddock.apply()
    url, views = paddock.url("orders", "web"), repo.read(VIEWS)
    teapot = place("teapot")
    assert invoice(teapot) == "Invoice for teapot: EUR 24.00"
    load = Load(f"http://127.0.0.1:{nginx.port}", host=urllib.parse.urlsplit(url).netloc)

    with lock(paddock, spawn, "UPDATE orders_order SET paid = paid WHERE item = 'teapot'"):
        payment = background(nginx.fetch, url, f"{teapot}/pay", method="POST")
        with lock(paddock, spawn, "LOCK orders_invoice"):
            kettle = place("kettle")
            wait_until(lambda: blocked(paddock) == 2, "the request and the task are under way")
            cleanup.enter_context(load).wait_for(summary("1.0"))
            repo.merge({VIEWS: release("2.0")})
            paddock.wait_for_log("orders", "Warm shutdown")
            load.wait_for(summary("1.0"))
            assert blocked(paddock) == 2
        load.wait_for(summary("2.0"))
        assert not payment.done()
    paddock.sync()

    assert payment.result().json() == {"version": "1.0", "paid": True}
    assert invoice(kettle) == "Invoice for kettle: EUR 24.00"

    # This release starts and becomes ready. Only `verify` finds that its first page fails.
    broken = paddock.apply({VIEWS: release("3.0").replace(".count()", ".cuont()")}, status=1)
    body = receiver.expect(FAILED)
    assert body["commit"] == broken and "verify check 'summary'" in body["message"]
    assert "cuont" in paddock.logs("orders", "web")
    load.wait_for(summary("2.0"))

    fixed = paddock.apply({VIEWS: release("3.1")})
    assert receiver.expect(FAILED, RECOVERED)["commit"] == fixed
    load.wait_for(summary("3.1"))
    assert load.answers == {summary("1.0"), summary("2.0"), summary("3.1")}
    log = paddock.logs("orders", "worker")
    assert (log.count("] received"), log.count("] succeeded")) == (2, 2)

    paddock.run("service", "start", "orders", "report")
    assert "Unpaid orders: 1, for EUR 24.00" in paddock.logs("orders", "report")

    # A preview has the orders, and its first caller after a sleep only waits.
    (scratch / "preview.yaml").write_text("sleep: 1s")
    paddock.run("up", scratch / "preview.yaml", "--parent", "orders", "--name", "preview")
    paddock.wait_for_phase("preview", "sleeping")
    assert nginx.fetch(paddock.url("preview", "web")).text == summary("3.1")
