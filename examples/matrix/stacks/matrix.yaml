# A word counter that uses all six types of service. The API queues a text in Redis, a worker
# counts its words and stores the result in PostgreSQL, and the API reads it back.
#
# Each service has a source of its own, so a commit restarts only the one that it touches.
source: checks
env:
  PGHOST: db
  PGUSER: app
  PGDATABASE: postgres
  REDIS_URL: redis://queue:6379
services:
  db:
    type: store
    source: db
    init: ./init.sh
    # The data says which of the host's versions of PostgreSQL can open it.
    command: exec /usr/lib/postgresql/$(cat /state/pg/PG_VERSION)/bin/postgres -D /state/pg -k /tmp
    port: 5432
    ready: {command: [pg_isready, --quiet]}
  queue:
    type: store
    command: [redis-server, --bind, 127.0.0.1, --dir, /state, --appendonly, "yes"]
    port: 6379
  migrate:
    type: job
    source: migrate
    command: [psql, --set, ON_ERROR_STOP=1, --single-transaction, --file, schema.sql]
    after: [db]
  api:
    type: web
    source: api
    command: [/usr/bin/python3, api.py]
    env:
      TITLE: Word counter
    port: 8000
    ready: {http: /health}
    after: [migrate, queue]
  worker:
    type: worker
    source: worker
    command: [/usr/bin/python3, worker.py]
    replicas: 2
    after: [migrate, queue]
  report:
    type: cron
    source: report
    command: ./report.sh
    schedule: "0 3 * * *"
    after: [migrate]
  site:
    type: static
    source: site
    port: 8080
verify:
  round-trip: [/usr/bin/python3, round_trip.py]
  site: curl -fsS http://site:8080/ | grep -q '<h1>'
