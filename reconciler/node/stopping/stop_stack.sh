#!/bin/sh
# paddock-stop-stack STACK [OPTION...]: stops a stack's tasks and then its services, in order, when
# Paddock is not there to do it. The options are for `systemctl stop`.

stack=$1
shift
cd "/run/paddock-host/stacks/$stack" || exit

# node/sandbox/task_lock.h describes this file. The holder itself ignores the signal.
if test -e tasks; then
	exec 3<tasks
	rm tasks
	if ! flock --nonblock 3; then
		systemctl kill "paddock-sandbox@$stack:*"
		flock --timeout 10 3
	fi
fi

# node/stopping/stop_order.c has written one line for each set of units that stop together.
test ! -e stop-order-1 || exec xargs --arg-file=stop-order-1 --max-lines=1 systemctl stop "$@"
