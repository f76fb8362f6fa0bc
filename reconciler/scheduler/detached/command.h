/* One detached command, as the reconciler knows it. */
#pragma once

#include <systemd/sd-event.h>

#include "loop/reply.h"
#include "supervision/detached/files.h"

enum command_state {
	COMMAND_STARTING, /* a worker is starting its supervisor */
	COMMAND_RUNNING,
	COMMAND_ENDED,
};

struct detached_command {
	char *id, *directory;
	/*
	 * What was known at its start, as DETACHED_START has it: {version, stack, incarnation,
	 * revision, argv, service, root, terminal, actor, key, secrets, started, number}. `key` is
	 * the id of the key that started it, `secrets` names those that it could read, and `number`
	 * orders the commands.
	 */
	json_t *start;
	enum command_state state;
	int control;		 /* see detached_connect() */
	sd_event_source *ending; /* watches that; or NULL */
	struct detached_end end; /* in COMMAND_ENDED */
	struct {
		struct reply *items;
		size_t count;
	} waiting; /* for its end */
};

/* Makes its directory, under a new id. It takes `start`, and adds the version. */
int detached_command_make(const char *data_dir, json_t *start, struct detached_command **out,
			  struct error *err);
/* FAULT_MISSING if the directory has no DETACHED_START, so that the command never ran. */
int detached_command_load(const char *data_dir, const char *id, struct detached_command **out,
			  struct error *err);
/* Tells those who wait that the reconciler is stopping. The command and its directory stay. */
void detached_command_free(struct detached_command *command);
DEFINE_OWNED(detached_command)

/* Finds out whether it still runs. If not, it reads its end and answers those who wait. */
int detached_command_observe(struct detached_command *command, struct error *err);
/* `cause` may be NULL. It is kept only with the kinds that end the command. */
int detached_command_ask(const struct detached_command *command, enum detached_request_kind kind,
			 int signal, const char *cause, struct error *err);

/* A member of `start` that is text. */
const char *detached_command_text(const struct detached_command *command, const char *key);
/* As the API lists it, with no ports. */
json_t *detached_command_show(const struct detached_command *command);
