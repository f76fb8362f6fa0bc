#!/bin/bash
# The life of a stack, for real: merge, provision, verify, preview, update, restore, delete, audit.
# All of it happens in a temporary directory, under a private systemd. `make demo` runs this.
# With KEEP=1 it then starts a few stacks to look at in the console, and stays until Ctrl-C.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$project" && cd "${PADDOCK_BUILD:-build}" && pwd)

if [ "$(id -u)" != 0 ]; then
	echo "error: the demo needs root, to give each stack its own user and network" >&2
	echo "hint: run 'sudo make demo'" >&2
	exit 1
fi

scratch=$(mktemp -d "${TMPDIR:-/tmp}/paddock-demo.XXXXXX")
chmod 755 "$scratch"
export PATH="$build:$PATH" PADDOCK_DATA_DIR="$scratch/data" no_proxy=127.0.0.1
export GIT_CONFIG_GLOBAL=/dev/null GIT_PAGER=cat
reconciler=

finish() {
	local status=$?

	trap '' INT TERM
	if [ -n "$reconciler" ]; then
		if [ "$status" != 0 ]; then
			printf '\nThe demo stopped early. The log of the reconciler ends:\n' >&2
			tail -n 20 "$scratch/serve.log" >&2
		fi
		paddock shutdown >/dev/null
		wait "$reconciler" || true
	fi
	rm -rf "$scratch"
	exit "$status"
}
trap finish EXIT
trap 'exit 130' INT TERM

step() {
	printf '\n== %s\n' "$*"
}

# Prints a command as it would be typed, and runs it.
show() {
	local word line='$'

	for word; do
		if [[ $word == *[\ \{]* ]]; then line+=" '$word'"; else line+=" $word"; fi
	done
	echo "$line"
	"$@"
}

# Merges a branch as a pull request would be.
land() {
	git switch -q main
	show git merge -q --no-ff --no-edit "$1"
	show git push -q origin main
}

# Commits the working tree on a branch, and lands that.
merge() {
	git switch -q -c "$1"
	git add -A
	git commit -q -m "$2"
	land "$1"
}

api_url() {
	paddock status "$1" --json | /usr/bin/python3 -c '
import json, sys
services = json.load(sys.stdin)["stacks"][0]["services"]
print(next(service["url"] for service in services if service["name"] == "api"))'
}

free_port() {
	/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Pushes the working tree's changes as a branch that gets a preview.
propose() {
	git switch -q -c "preview/$1"
	git commit -q -a -m "$2"
	show git push -q origin "preview/$1"
	git switch -q main
}

stay_up() {
	step "Something to look at: two stacks, a preview, a broken one, a request and a workflow's run"
	cp -R "$project/examples/matrix/." "$project/examples/sdlc/." .
	echo "children: {state: true, max_ttl: 8h, capacity: {memory: 2G}}" >>stacks/matrix.yaml
	merge add-examples "Add the matrix and staging stacks"
	paddock sync >/dev/null
	show paddock workflow run sdlc --task "Make the total count quantities"
	git pull -q origin main
	sed -i 's/TITLE: .*/TITLE: Word counter, third edition/' stacks/matrix.yaml
	propose edition "Give the API a third title"
	echo "ALTER TABLE count ADD COLUMN language text;" >>migrate/schema.sql
	propose languages "Store each text's language"
	show paddock up --parent staging --name try
	# One of the previews fails, as it is meant to.
	paddock sync >/dev/null 2>&1 || true
	show paddock status || true

	trap 'exit 0' INT TERM
	step "The console is up, and this link signs you in. Push to $scratch/infra.git, and it follows"
	show paddock console
	echo "For another link: sudo $build/paddock console --data-dir $PADDOCK_DATA_DIR"
	echo "Ctrl-C stops everything, and deletes it."
	wait "$reconciler"
}

step "An empty repository, and Paddock serving it"
git init -q --bare -b main "$scratch/infra.git"
git init -q -b main "$scratch/work"
cd "$scratch/work"
git config user.name dev
git config user.email dev@example.test
git remote add origin "$scratch/infra.git"
mkdir stacks
touch stacks/.keep
git add -A
git commit -q -m "Start with no stacks"
git push -q origin main
printf 'host: demo\nruntime: embedded\n' >"$scratch/paddock.yaml"
[ "${KEEP:-0}" = 0 ] || echo "listen: 127.0.0.1:$(free_port)" >>"$scratch/paddock.yaml"
echo "\$ paddock serve --repo $scratch/infra.git --config $scratch/paddock.yaml &"
paddock serve --repo "$scratch/infra.git" --config "$scratch/paddock.yaml" \
	>"$scratch/serve.log" 2>&1 &
reconciler=$!
until [ -S "$PADDOCK_DATA_DIR/api.sock" ]; do
	kill -0 "$reconciler" 2>/dev/null
	sleep 0.05
done

step "A merge provisions PostgreSQL, Redis, a migration, an API, workers, a cron job and a site"
cp -R "$project/examples/matrix/." .
echo "children: {state: true, max_ttl: 1h}" >>stacks/matrix.yaml
merge add-matrix "Add the matrix stack"
show paddock sync
show paddock status matrix

step "Its checks run inside its sandbox, and its API is published on loopback"
show paddock verify matrix
url=$(api_url matrix)
show curl -fsS --data "a merge made all of this" "$url/texts" -o "$scratch/posted"
text=texts/$(cut -d '"' -f 4 "$scratch/posted")
show curl -fs --retry 6 --retry-all-errors "$url/$text"

step "A branch below preview/ gets a whole copy of the stack, data included, before its merge"
show git switch -q -c preview/title
sed -i 's/TITLE: .*/TITLE: Word counter, second edition/' stacks/matrix.yaml
git commit -q -a -m "Give the API a new title"
show git push -q origin preview/title
show paddock sync
show paddock status
preview=$(api_url pr-title-matrix)
show curl -fsS "$preview/" "$preview/$text"

step "Merging it restarts only the service that changed, and the preview goes"
land preview/title
show paddock plan --from main~ main
show paddock sync
show curl -fsS "$url/" "$url/$text"

step "A checkpoint undoes whatever happens to the data after it"
show paddock checkpoint matrix good
show paddock exec matrix -- psql -c "drop table counts"
show paddock restore matrix good
show curl -fsS "$url/$text"

step "Deleting the spec destroys the stack"
show git rm -q stacks/matrix.yaml
merge remove-matrix "Remove the matrix stack"
show paddock sync
show paddock status

step "Every action is a signed commit in the same repository"
git fetch -q origin
paddock audit key >"$scratch/allowed-signers"
git config gpg.ssh.allowedSignersFile "$scratch/allowed-signers"
show git log --reverse --format='%h %s (signature: %G?)' origin/paddock/audit/demo
show git log -1 --show-signature origin/paddock/audit/demo

[ "${KEEP:-0}" = 0 ] || stay_up

show paddock shutdown
wait "$reconciler"
reconciler=

step "Nothing is left running. To serve a repository of your own:"
echo "sudo $build/paddock serve --repo URL-OR-PATH"
