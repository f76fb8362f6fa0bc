# A customer list in PostgreSQL that can be copied, data included. This file beside it
# makes two copies, which are gone in two hours:
#
#     parent: staging
#     slices: 2
#     ttl: 2h
source: app
env:
  PGHOST: db
  PGUSER: app
  PGPASSWORD: ${DB_PASSWORD}
  PGDATABASE: postgres
  MODE: staging
secrets:
  DB_PASSWORD: state # travels with a snapshot, so a copy can open its database
  JWT_SECRET: jwt # never does: a copy's tokens are its own
capacity: {cpu: 2, memory: 1G, tasks: 256, disk: 2G}
services:
  db:
    type: store
    source: db
    init: ./init.sh
    # The data says which of the host's versions of PostgreSQL can open it. Without the last two
    # settings, PostgreSQL makes a copy of the stack copy all its files at once.
    command: >-
      exec /usr/lib/postgresql/$(cat /state/pg/PG_VERSION)/bin/postgres -D /state/pg -k /tmp
      -c recovery_init_sync_method=syncfs -c wal_recycle=off
    port: 5432
    ready: {command: [pg_isready, --quiet]}
  migrate:
    type: job
    command: ./migrate.sh
    after: [db]
  web:
    type: web
    command: [/usr/bin/python3, customers.py]
    port: 8000
    ready: {http: /}
    after: [migrate]
verify:
  customers: curl -fsS http://web:8000/ | grep -q '"customers"'
children:
  max: 10
  max_ttl: 24h
  state: [pg]
  on_clone: [psql, --set, ON_ERROR_STOP=1, --file, anonymise.sql]
  capacity: {cpu: 2, memory: 2G}
  defaults:
    env: {MODE: preview}
    capacity: {cpu: 1, memory: 512M}
