/* One stack's part of a situation, and the ways to add to a plan. For this folder only. */
#pragma once

#include "plan/plan.h"

struct subject {
	const struct situation *situation;
	struct plan *plan;
	const char *name;
	const struct record *record; /* or NULL */
	struct release *wanted;	     /* or NULL */
	bool hurried, retried;
};

struct subjects {
	struct subject *items;
	size_t count;
};

void subjects_release(struct subjects *subjects);

struct subject subject_of(const struct situation *situation, struct plan *plan, const char *name);

/* Adds an action that follows from what Git declares, in its author's name. */
struct action *follow_commit(const struct subject *subject, enum action_kind kind,
			     const char *format, ...) PRINTF_LIKE(3);
/* Adds an action that follows from the record, or from the machine, alone. */
struct action *follow_record(const struct subject *subject, enum action_kind kind,
			     const char *format, ...) PRINTF_LIKE(3);
/* Moves the subject's action to those that have to wait, and says for what. */
struct action *defer(const struct subject *subject, const char *format, ...) PRINTF_LIKE(2);

/* If the moment is still ahead, the plan wakes then. */
bool has_come(const struct subject *subject, int64_t moment);
/* The same for the end of a back-off, which a waiting user cuts short. */
bool back_off_is_over(const struct subject *subject, int64_t retry_at);
