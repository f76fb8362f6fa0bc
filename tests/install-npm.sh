#!/bin/sh
# install-npm.sh DIRECTORY PACKAGE@VERSION...
# Installs npm packages that tests and linters need into the directory, unless that has been done.
set -eu

directory=$1
shift

[ ! -d "$directory/node_modules" ] || exit 0
if ! command -v npm >/dev/null; then
	echo "warning: there is no npm to get $*, so what needs them is not checked" >&2
	exit 0
fi

echo "installing $*"
mkdir -p "$(dirname "$directory")"
work=$(mktemp -d "$directory.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/packages"
npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$work/packages" "$@"
mv -T "$work/packages" "$directory"
