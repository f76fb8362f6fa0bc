/*
 * The processes of paddock-reader, which read the repository on the reconciler's behalf. Each kind
 * of input has its own process, so that one kind can neither delay nor falsify another. A process
 * starts when it is first needed. Whatever it replies is untrusted.
 */
#pragma once

#include <systemd/sd-event.h>

#include "ledger/setup.h"

enum reader {
	READER_MAIN,	   /* commits of the main branch, and nothing else */
	READER_PULLS,	   /* pull requests that may run, and other branches */
	READER_UNAPPROVED, /* pull requests that may not run, which anyone can open */
	READER_REQUESTS,   /* requests for stacks, and the commits that they name */
};

enum { READER_COUNT = READER_REQUESTS + 1 };

/* Everything in it lasts only for the call that it is passed to. */
struct reader_reply {
	const json_t *result;  /* NULL if and only if there is a failure */
	struct error *failure; /* may be changed or taken over */
	/* The reader was late, or died on this input twice. Asking again soon would be wasted. */
	bool overran;
};

typedef void reader_done(const struct reader_reply *reply, void *context);

struct readers *readers_new(sd_event *events, const struct setup *setup);
/* Calls that have had no reply are dropped, and their `done` is not called. */
void readers_free(struct readers *readers);

/*
 * Asks a reader, and takes the arguments. `kind` is a constant that names a handler in
 * programs/reader.c. `done` is called once, later, and the call is freed when it returns.
 */
struct reader_call *readers_send(struct readers *readers, enum reader reader, const char *kind,
				 json_t *arguments, reader_done *done, void *context);
/* Its `done` will not be called. Takes NULL. */
void reader_call_cancel(struct reader_call *call);
