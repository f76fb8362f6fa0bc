/*
 * The record of a command that is run in a stack. Root's command line runs it, since
 * that holds the terminal, or else a deputy; the daemon commits the start before, and
 * the end after.
 */
#pragma once

#include "daemon/daemon.h"

struct session_request {
	const char *stack;
	const char *service; /* or NULL */
	const char *program;
	const char *arguments; /* a digest: arguments may hold secrets */
	const char *actor;
	pid_t pid; /* if this process ends first, the session was interrupted; or 0 */
};

struct sessions *sessions_new(struct daemon *daemon);
void sessions_free(struct sessions *sessions);

/* Gives {operation, record} once the start is durable. */
int session_begin(struct sessions *sessions, const struct session_request *request, json_t **out,
		  struct error *err);
/* `failure` says why the command could not be run, or is NULL. */
int session_end(struct sessions *sessions, uint64_t operation, int exit_status, const char *failure,
		struct error *err);
void session_interrupt(struct sessions *sessions, uint64_t operation, const char *why);

/* What the trail holds of a command's arguments, for the caller to free. */
char *session_digest(const struct strings *argv);
