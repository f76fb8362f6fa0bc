/*
 * What the steps of a run share: pushing its branch, a persona's turn, the check and the merge.
 * The driver starts one step at a time, and the step calls run_step_finish() once.
 */
#pragma once

#include "worker/subprocess.h"
#include "worker/worker.h"
#include "workflow/parts.h"
#include "workflow/run_log.h"

/* The turn under way. It is zeroed between turns. */
struct open_turn {
	struct worker *worker;
	unsigned actions; /* restarts, checkpoints and forks so far */
	unsigned commits; /* as git has last announced them */
	unsigned tries;
	struct worker *try_worker; /* while its edits are being read; otherwise NULL */
	struct reply try_reply;
};

struct run_step {
	const struct workflow_parts *parts;
	struct run *run; /* the ledger's own */
	char *stack;	 /* run_stack() */
	char *branch;
	struct run_log log;
	char *activity; /* what the run is doing, as `workflow status` shows it */

	char *pushed; /* the last tip that the remote has taken, or has refused by a rule */
	/* After such a refusal: why, and where the commits are. Otherwise NULL. */
	char *push_refusal;

	struct subprocess *git; /* while it pushes; otherwise NULL */
	struct open_turn turn;
	bool has_begun_check; /* since the reconciler started */

	void (*finished)(const struct error *failure, void *context);
	void *context;
};

/* Ends the step. With a failure, the driver tries it again later. */
void run_step_finish(struct run_step *step, const struct error *failure);
/* Ends the whole run, and withdraws its stacks in the same flush. */
void run_step_end_run(struct run_step *step, enum run_phase phase, const char *reason);
/* Starts git to push the commit, never by force. */
int run_step_push(struct run_step *step, const char *commit, const char *branch,
		  void (*ended)(const struct subprocess_end *end, void *context), void *context,
		  struct error *err);
/* Kills the step's processes, and records an open action as interrupted for that reason. */
void run_step_interrupt(struct run_step *step, const char *why);
void run_step_release(struct run_step *step);

const char *run_step_main_branch(const struct run_step *step);
/* One line for the run's merge commit and pull request, for the caller to free. */
char *run_step_title(const struct run_step *step);
/* The error's text and its hint as one line, for the caller to free. */
char *run_step_describe_failure(const struct error *failure);
