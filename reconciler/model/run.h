/*
 * One run of a workflow, kept as runs/ID.json on the audit branch. It holds all that is
 * needed to go on after a crash, and nothing that a persona printed or wrote. With
 * `stack.slices`, each attempt is a run of its own.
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
	RUN_STOPPED,   /* it is not signed off, or was ended from outside */
};

enum turn_verdict { TURN_CONTINUE, TURN_APPROVE, TURN_REJECT, TURN_REFUSED };

/* One persona's turn in a run. */
struct turn {
	char *persona;
	enum turn_verdict verdict;
	char *head; /* of the branch after it, which is what the verdict is about */
	unsigned commits;
	char *refusal;	  /* why none of it counts, or NULL */
	char *touched;	  /* a guarded path that it changed, or NULL */
	char *stack;	  /* in which it was taken; NULL for the run's first, in an older run */
	unsigned actions; /* restarts, checkpoints and forks that it asked for */
};

enum check_result {
	CHECK_PENDING,
	CHECK_PASSED,
	CHECK_FAILED,  /* the turns go on, in its stack and from its commit */
	CHECK_DROPPED, /* it ended without a result, and another takes its place */
};

/* The `verify` of what is to land, in a new stack on fresh data. */
struct run_check {
	char *stack;
	char *main;	     /* the commit of the main branch that it holds for */
	char *commit;	     /* descends from that and from the run's head */
	unsigned after_turn; /* how many turns had been taken */
	enum check_result result;
	char *reason; /* why it failed or was dropped; or NULL */
};

/* A stack that was requested for a run. Its name may be another's once it has ended. */
struct run_request {
	char *stack;
	char *id;
	char *incarnation; /* NULL until the stack has had one */
	bool is_fork;
};

struct run {
	char *id;
	char *name; /* of the workflow */
	char *file; /* that declares it */
	struct workflow *workflow;
	char *task;
	char *actor;
	char *api_key; /* the id of the key that started it, or NULL */
	char *group;   /* the id of the first of several attempts; NULL if there is only one */
	int64_t started;
	char *basis;		/* the commit of the main branch that it began from */
	struct strings guarded; /* paths that only a person may merge a change of */

	struct {
		struct turn *items;
		size_t count;
	} turns;
	struct {
		struct run_check *items;
		size_t count;
	} checks;
	struct {
		struct run_request *items;
		size_t count;
	} requests;

	/* While it is signed off: its place in the line of runs that are to land. Otherwise 0. */
	uint64_t landing;
	bool gave_up_stack; /* while landing, so that a check has room */

	enum run_phase phase;
	char *reason;	   /* why it ended as it did, or NULL */
	unsigned pull;	   /* its pull request's number, or 0 */
	char *incarnation; /* of its stack, under which the turns' output is logged; or NULL */
};

void run_free(struct run *run);
DEFINE_OWNED(run)

/* The commit that the personas work on, and judge. */
const char *run_head(const struct run *run);
/* The newest commit of its branch: the head, or a merge of it that has passed its check. */
const char *run_tip(const struct run *run);
/* The newest commit of the main branch that the head has. */
const char *run_base(const struct run *run);
/* The commit that the personas had before a turn, which counts from 1. */
const char *run_head_before(const struct run *run, size_t turn);
/* The check that is pending or has passed, or NULL. */
struct run_check *run_open_check(const struct run *run);
/* The last check that has failed, or NULL. */
const struct run_check *run_failed_check(const struct run *run);
/* The two are different attempts at one task. */
bool run_is_rival(const struct run *run, const struct run *other);
/* The run's request for the stack with that incarnation, or NULL. */
const struct run_request *run_request_of(const struct run *run, const char *incarnation);

/* These four are for the caller to free. */
char *run_path(const char *id);		      /* in the trail's tree */
char *run_first_stack(const struct run *run); /* run-ID */
char *run_stack(const struct run *run);	      /* in which the turns are taken now */
char *run_branch(const struct run *run);

void run_request_release(struct run_request *request);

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
