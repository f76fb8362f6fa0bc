# An order book as it would run in production. Django takes orders behind gunicorn, a Celery worker
# writes their invoices, PostgreSQL holds both, and Redis holds the tasks. It needs these packages
# of Debian 12 or 13:
#
#     gunicorn postgresql python3-celery python3-django python3-psycopg2 python3-redis redis-server
#
# To place an order, with the URL that `paddock status orders` shows:
#
#     curl -d item=teapot -d cents=2400 URL/orders
source: app
env:
  DJANGO_SETTINGS_MODULE: orders.settings
  PGHOST: db
  PGUSER: app
  PGDATABASE: postgres
secrets:
  DB_PASSWORD: state # a preview needs its parent's to open its copy of the database
  QUEUE_PASSWORD: generate
  SECRET_KEY: generate
capacity: {cpu: 2, memory: 2G, tasks: 256}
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
    # SIGINT asks for PostgreSQL's fast shutdown, in which it ends its own children.
    stop: {signal: SIGINT, all: false, timeout: 30s}
    secrets: [DB_PASSWORD]
  queue:
    type: store
    source: queue
    command: ./run.sh
    port: 6379
    # Redis accepts connections while it still loads its data, so the port alone says too little.
    ready: {command: REDISCLI_AUTH=$QUEUE_PASSWORD redis-cli ping | grep -q PONG}
    secrets: [QUEUE_PASSWORD]
  # The old release still serves while this runs, and a rollback does not undo it. So each migration
  # must also suit the release before it.
  migrate:
    type: job
    command: [/usr/bin/python3, -m, django, migrate, --no-input]
    secrets: [DB_PASSWORD]
    after: [db]
  web:
    type: web
    # Instances of two releases run side by side, so each gets a $PORT of its own.
    command: >-
      exec gunicorn orders.wsgi --bind 127.0.0.1:$PORT --preload --workers 2
      --timeout 120 --graceful-timeout 120
    env:
      PUBLIC_URL: ${PADDOCK_URL_WEB}
    port: 8000
    deploy: overlap
    replicas: 2
    ready: {http: /up}
    health: {http: /up, interval: 10s, failures: 3}
    # A little longer than the 120 seconds that gunicorn gives a request.
    stop: {timeout: 130s}
    secrets: [DB_PASSWORD, QUEUE_PASSWORD, SECRET_KEY]
    after: [migrate, queue]
  worker:
    command: >-
      exec /usr/bin/python3 -m celery --app orders.tasks worker --concurrency 2 --loglevel INFO
      --without-gossip --without-mingle
    ready: &ping
      command: [/usr/bin/python3, -m, celery, --app, orders.tasks, inspect, ping]
    health: {<<: *ping, interval: 1m}
    # On SIGTERM, Celery finishes the tasks that it has begun. The settings give each 5 minutes.
    stop: {timeout: 5m30s}
    secrets: [DB_PASSWORD, QUEUE_PASSWORD]
    after: [migrate, queue]
  report:
    type: cron
    command: [/usr/bin/python3, -m, django, report]
    schedule: "30 2 * * *"
    timezone: Europe/Berlin
    secrets: [DB_PASSWORD]
    after: [migrate]
# This reaches a new release before any client does. If it fails, the old release keeps serving.
verify:
  summary: curl -fsS http://web:8000/ | grep -q '"orders"'
children:
  # A preview gets a copy of the database but not of the queue, whose tasks would run twice.
  state: [pg]
  defaults:
    sleep: 15m
    services:
      web: {replicas: 1}
      report: null
