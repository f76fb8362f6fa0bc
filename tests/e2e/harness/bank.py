"""PostgreSQL with its stock settings, and pgbench's bank in it."""
import subprocess

from .waiting import wait_until

PROGRAMS = "PATH=$(printf '%s\\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH"
# Each transaction moves the same amount in an account, a teller and a branch, and notes it.
SUMS = """select (select count(*) from pgbench_history),
    (select sum(abalance) from pgbench_accounts), (select sum(tbalance) from pgbench_tellers),
    (select sum(bbalance) from pgbench_branches),
    (select coalesce(sum(delta), 0) from pgbench_history)"""


def bank(scale=1, **keys):
    """A whole stack. Its data opens only with the `state` secret that it was made with."""
    return {
        "env": {"PGHOST": "db", "PGUSER": "app", "PGDATABASE": "postgres",
                "PGPASSWORD": "${PASSWORD}"},
        "secrets": {"PASSWORD": "state", "ROOT": "jwt", "SESSION": "generate"},
        "services": {
            "db": {"type": "store", "port": 5432, "ready": {"command": ["pg_isready", "-q"]},
                   "init": f"{PROGRAMS}; initdb -D /state/pg -U app --auth scram-sha-256 "
                           "--pwfile /run/paddock/secrets/PASSWORD --no-sync --no-locale",
                   "command": f"{PROGRAMS}; exec postgres -D /state/pg -k /tmp"},
            "fill": {"type": "job", "after": ["db"], "command": f"pgbench -iq -s {scale}"},
        },
        **keys,
    }


def sql(paddock, stack, query, **options):
    return paddock.exec(stack, "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", query,
                        **options).stdout.strip()


def transactions(paddock, stack):
    """How many there have been. The balances must agree."""
    count, *sums = sql(paddock, stack, SUMS).split("|")
    assert len(set(sums)) == 1, sums
    return int(count)


def start_load(paddock, spawn, stack):
    """pgbench, until the stack stops or two minutes are over. Returns once it has written."""
    before = transactions(paddock, stack)
    load = spawn(paddock.argv("exec", stack, "--", "pgbench", "-n", "-c", "2", "-R", "200",
                              "-T", "120"),
                 env=paddock.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: transactions(paddock, stack) > before + 20, "pgbench writes")
    return load
