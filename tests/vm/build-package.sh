#!/bin/sh
# Builds the project in the current directory inside the system $1/builder, so that it is linked
# with the libraries of the guest's release. The results of `make deb` and `make install` are left
# in $1/build. It needs a mount namespace of its own.
set -eu

builder=$1/builder build=$1/build

mkdir -p "$build" "$builder/build" "$builder/project"
rm -rf "$build/installed"
mount -t proc proc "$builder/proc"
mount --bind -o ro . "$builder/project"
mount --bind "$build" "$builder/build"
for target in deb install; do
	chroot "$builder" env -i PATH=/usr/sbin:/usr/bin LC_ALL=C \
		make --silent -C /project "$target" BUILD=/build DESTDIR=/build/installed
done
