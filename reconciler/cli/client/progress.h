/*
 * Shows on standard error what a command is waiting for. A terminal gets one line, which is
 * rewritten and at last wiped. Anything else gets a plain line once the wait is no longer brief,
 * and another whenever its cause changes.
 */
#pragma once

#include "base/json.h"
#include "base/map.h"

/* What is waited for. With neither a stack nor a parent, it is every stack. */
struct progress_subject {
	const char *stack;  /* that stack, or its slices */
	const char *parent; /* that stack and its children */
	bool repository;    /* also a fetch or a push */
	bool room;	    /* also a stack that must wait its turn to start */
};

struct progress {
	struct progress_subject subject;
	bool on_terminal;
	int64_t began_ms, due_ms;
	unsigned polls;
	bool was_busy;		   /* a stack was busy at the last poll */
	struct pairs shown_causes; /* the causes that were last shown, by what they are about */
};

struct progress progress_begin(struct progress_subject subject);
/* Whether it is time to get a status and show it. */
bool progress_is_due(const struct progress *progress);
/* Takes the reconciler's status, or NULL if it gave none. */
void progress_show(struct progress *progress, const json_t *status);
void progress_release(struct progress *progress);
