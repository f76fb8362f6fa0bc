#!/bin/sh
# Makes two systems of the Debian release $1 below the directory $2, from this machine's mirror.
# `root` is the server. It has what the examples run, and nothing that Paddock's package should
# bring itself. `builder` is a minimal system in which that package is built.
set -eu

suite=$1 root=$2/root builder=$2/builder
architecture=$(dpkg --print-architecture)
server="dbus linux-image-cloud-$architecture qemu-guest-agent systemd-sysv sudo udev util-linux-extra"
storage="btrfs-progs xfsprogs"
examples="busybox caddy curl nginx-light postgresql python3-psycopg2 python3-redis redis-server"
registry=docker-registry

# shellcheck disable=SC2016 # apt fills in the field
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
	echo "error: apt knows no mirror of Debian" >&2
	echo "hint: add one to its sources, and run 'apt-get update'" >&2
	exit 1
fi

rm -rf "$root" "$builder"
mkdir -p "$root/etc/dpkg/dpkg.cfg.d" "$root/etc/postgresql-common/createcluster.d"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
echo 'create_main_cluster = false' >"$root/etc/postgresql-common/createcluster.d/none.conf"
debootstrap --variant=minbase "$suite" "$root" "$mirror"

# No package starts a service, until the files are running as a guest.
printf '#!/bin/sh\n[ -d /run/systemd/system ] || exit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod 755 "$root/usr/sbin/policy-rc.d"
mount -t proc proc "$root/proc"
export DEBIAN_FRONTEND=noninteractive LC_ALL=C
chroot "$root" apt-get update -qq
chroot "$root" apt-get install -qq -y make
cp -a --one-file-system "$root" "$builder"
# shellcheck disable=SC2086 # lists of words
chroot "$root" apt-get install -qq -y --no-install-recommends $server $storage $examples $registry
chroot "$root" apt-get clean
chroot "$root" systemctl disable caddy docker-registry nginx postgresql redis-server
chroot "$root" systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
	e2scrub_all.timer e2scrub_reap.service fstrim.timer getty.target
umount "$root/proc"

# These make systemd's every reload many times slower under emulation, and have nothing to do here.
mkdir -p "$root/etc/systemd/system-generators"
for generator in "$root"/lib/systemd/system-generators/*; do
	ln -s /dev/null "$root/etc/systemd/system-generators/${generator##*/}"
done

echo guest >"$root/etc/hostname"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
