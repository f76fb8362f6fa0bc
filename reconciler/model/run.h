/*
 * One run of a workflow, kept as runs/ID.json on the audit branch. It holds all that is
 * needed to go on after a crash, and nothing that a persona printed or wrote.
 */
#pragma once

#include "spec/workflow/workflow.h"

#define RUN_DIRECTORY "runs/"
#define RUN_BRANCH_PREFIX "paddock/run/"

enum run_phase {
	RUN_RUNNING,
	RUN_MERGED,
	RUN_REVIEW,    /* it is signed off, and left for a person */
	RUN_UNCHANGED, /* it is signed off, and has no commit */
	RUN_STOPPED,   /* it never was signed off */
};

enum turn_verdict { TURN_CONTINUE, TURN_APPROVE, TURN_REJECT, TURN_REFUSED };

/* One persona's turn in a run. */
struct turn {
	char *persona;
	enum turn_verdict verdict;
	char *head; /* of the branch after it, which is what the verdict is about */
	unsigned commits;
	char *refusal; /* why none of it counts, or NULL */
	char *touched; /* a guarded path that it changed, or NULL */
};

struct run {
	char *id;
	char *name; /* of the workflow */
	char *file; /* that declares it */
	struct workflow *workflow;
	char *task;
	char *actor;
	int64_t started;
	char *basis;		/* the commit of the main branch that it began from */
	struct strings guarded; /* paths that only a person may merge a change of */

	struct {
		struct turn *items;
		size_t count;
	} turns;

	enum run_phase phase;
	char *reason;	   /* why it ended as it did, or NULL */
	unsigned pull;	   /* its pull request's number, or 0 */
	char *incarnation; /* of its stack, under which the turns' output is logged; or NULL */
};

void run_free(struct run *run);
DEFINE_OWNED(run)

/* The newest commit of its branch. */
const char *run_head(const struct run *run);
/* These three are for the caller to free. */
char *run_path(const char *id); /* in the trail's tree */
char *run_stack(const struct run *run);
char *run_branch(const struct run *run);

json_t *run_to_json(const struct run *run);
int run_from_json(const json_t *json, struct run **out, struct error *err);

const char *run_phase_name(enum run_phase phase);

const char *turn_verdict_name(enum turn_verdict verdict);
/* False for a word that is none of them. */
bool turn_verdict_from_name(const char *name, enum turn_verdict *verdict);
/* One line, such as "qa: approve at 4f1c2ab", for the caller to free. */
char *turn_describe(const struct turn *turn);
json_t *turn_to_json(const struct turn *turn);
int turn_from_json(const json_t *json, struct turn *turn, struct error *err);
void turn_release(struct turn *turn);
