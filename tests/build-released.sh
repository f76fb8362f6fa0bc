#!/bin/sh
# Builds the commit $1 of this repository into the directory $2, for the stories about upgrades.
# Where the history lacks that commit, those stories skip, or fail with CI=true.
set -eu

commit=$1 target=$2

# The tests run as root, usually in the checkout of another user.
history() {
	git -c safe.directory="$PWD" "$@"
}

if ! history cat-file -e "$commit^{commit}" 2>/dev/null; then
	echo "warning: the Git history lacks the released commit $commit, so upgrades are not tested" >&2
	echo "hint: in a shallow clone, run 'git fetch --unshallow'" >&2
	exit 0
fi

echo "building the released version"
work=$(mktemp -d)
trap 'rm -rf "$work" "$target.new"' EXIT
trap 'exit 1' HUP INT TERM
history archive --output "$work/source.tar" "$commit"
tar -xf "$work/source.tar" -C "$work"
# Without optimisation it builds in a fraction of the time.
make -C "$work" all BUILD=build CFLAGS=-O0

rm -rf "$target" "$target.new"
mkdir -p "$target.new"
cp -R "$work/build/paddock" "$work/build/libexec" "$target.new"
touch "$target.new/$commit"
mv "$target.new" "$target"
