#!/bin/sh
# Installs those of the named Debian packages that are missing. Stacks run their own PostgreSQL
# and Redis, so the machine gets the programs alone: no running server, no enabled unit, no cluster.
set -eu

policy=/usr/sbin/policy-rc.d
no_cluster=/etc/postgresql-common/createcluster.d/paddock.conf
own_policy=false

installed() {
	[ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

restore() {
	rm -f "$no_cluster"
	if "$own_policy"; then rm -f "$policy"; fi
}

if ! command -v apt-get >/dev/null; then
	echo "warning: there is no apt-get here; install your system's equivalents of: $*" >&2
	exit 0
fi

missing=
for package; do
	installed "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ]; then
	echo "error: these packages are missing:$missing" >&2
	echo "hint: run 'sudo make deps'" >&2
	exit 1
fi

# A server that was here before is the administrator's, and stays as it is.
new_units=
installed postgresql-common || new_units="$new_units postgresql.service"
installed redis-server || new_units="$new_units redis-server.service"
installed docker-registry || new_units="$new_units docker-registry.service"
installed nginx-common || new_units="$new_units nginx.service"
installed haproxy || new_units="$new_units haproxy.service"
installed caddy || new_units="$new_units caddy.service"
installed prometheus || new_units="$new_units prometheus.service"

trap restore EXIT
trap 'exit 1' HUP INT TERM
if [ ! -e "$policy" ]; then
	own_policy=true
	printf '#!/bin/sh\nexit 101\n' >"$policy"
	chmod 755 "$policy"
fi
mkdir -p "$(dirname "$no_cluster")"
echo 'create_main_cluster = false' >"$no_cluster"

echo "installing the missing packages:$missing"
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
# shellcheck disable=SC2086 # a list of words
apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 $missing >/dev/null

for unit in $new_units; do
	if [ -e "/lib/systemd/system/$unit" ]; then systemctl --quiet disable "$unit"; fi
done
