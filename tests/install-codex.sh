#!/bin/sh
# Installs the Codex CLI below the given directory, for the story of an agent behind a gateway.
set -eu

version=0.177.4

[ ! -d "$1/codex/node_modules" ] || exit 0
if ! command -v npm >/dev/null; then
	echo "warning: there is no npm to get the Codex CLI, so it is not tested" >&2
	exit 0
fi

echo "installing the Codex CLI $version"
mkdir -p "$1"
work=$(mktemp -d "$1/download.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/codex"
npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$work/codex" \
	"@openai/codex@$version"
mv "$work/codex" "$1"
