#!/bin/sh
# Installs the official MCP clients below the given directory, for the stories of the MCP server.
# The two packages are the client's two major versions, and speak different revisions of the protocol.
set -eu

sdk=1.32.3
client=2.6.0
directory=mcp-clients

[ ! -d "$1/$directory/node_modules" ] || exit 0
if ! command -v npm >/dev/null; then
	echo "warning: there is no npm to get the MCP clients, so they are not tested" >&2
	exit 0
fi

echo "installing the MCP clients $sdk and $client"
mkdir -p "$1"
work=$(mktemp -d "$1/download.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/$directory"
npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$work/$directory" \
	"@modelcontextprotocol/sdk@$sdk" "@modelcontextprotocol/client@$client"
mv "$work/$directory" "$1"
