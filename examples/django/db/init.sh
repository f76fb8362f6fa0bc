#!/bin/sh
# Makes the cluster aside and renames it, so that an interrupted run can simply be repeated.
set -eu

# A copy of the stack starts with its parent's cluster.
[ ! -d /state/pg ] || exit 0
rm -rf /state/pg.new
# Debian keeps each version's programs in a directory of its own. A new cluster gets the newest.
initdb=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort --version-sort | tail -n 1)
"$initdb" --pgdata /state/pg.new --username "$PGUSER" --auth scram-sha-256 \
	--pwfile /run/paddock/secrets/DB_PASSWORD --encoding UTF8 --no-locale --no-instructions
mv /state/pg.new /state/pg
