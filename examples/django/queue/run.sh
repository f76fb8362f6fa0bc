#!/bin/sh
# Redis reads its settings from standard input, which keeps the password off its command line.
set -eu

mkdir -p /state/redis
# Each task is on disk before Redis acknowledges it, so the queue survives a restart or a crash.
exec redis-server - <<SETTINGS
bind 127.0.0.1
port $PORT
requirepass $QUEUE_PASSWORD
dir /state/redis
appendonly yes
appendfsync always
save ""
SETTINGS
