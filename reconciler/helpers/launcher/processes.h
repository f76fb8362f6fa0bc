/*
 * Finding and signalling the processes of the launcher's unit. The launcher is outside the
 * sandbox's PID namespace, but sees its /proc. So it knows each process by its directory there.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct processes {
	int *items; /* open directories */
	size_t count;
};

/* Adds every process of the unit but the launcher. */
void processes_list_all(struct processes *processes);
/*
 * Adds the command and, for as long as those are `/bin/sh -c`, its children and theirs. That is
 * the programs which the command has started, without their own children.
 */
void processes_list_programs(struct processes *processes);

void processes_signal(const struct processes *processes, int signal);
bool processes_have_ended(const struct processes *processes);
void processes_release(struct processes *processes);
