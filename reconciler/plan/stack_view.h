/* What the planner knows about one stack, and the ways to add its action to a plan. */
#pragma once

#include "plan/plan.h"

struct stack_view {
	const struct situation *situation;
	struct plan *plan;
	const char *name;
	const struct record *record; /* NULL for a new stack */
	struct release *wanted;	     /* what Git declares, or NULL */
	bool hurried, retried;	     /* see struct situation */
	bool only_refreshed;	     /* it is retried because of `secret set` alone */
};

struct stack_views {
	struct stack_view *items;
	size_t count;
};

void stack_views_release(struct stack_views *views);

struct stack_view stack_view_of(const struct situation *situation, struct plan *plan,
				const char *name);

/* Adds an action that a commit has caused. Its actor is the commit's author. */
struct action *add_commit_action(const struct stack_view *view, enum action_kind kind,
				 const char *format, ...) PRINTF_LIKE(3);
/* Adds an action that the record or the machine has caused. Its actor is Paddock. */
struct action *add_record_action(const struct stack_view *view, enum action_kind kind,
				 const char *format, ...) PRINTF_LIKE(3);
/* Moves the stack's action to the plan's deferred ones. The text says what it waits for. */
struct action *defer_action(const struct stack_view *view, const char *format, ...) PRINTF_LIKE(2);
/* The same for an update or a removal of a paused stack. */
void defer_until_resumed(const struct stack_view *view);

/* Returns whether the moment has come. If it has not, the plan's `wake_at` is set no later. */
bool is_due(const struct stack_view *view, int64_t moment);
/* The same for the end of a back-off, which a waiting user cuts short. */
bool back_off_is_over(const struct stack_view *view, int64_t retry_at);
