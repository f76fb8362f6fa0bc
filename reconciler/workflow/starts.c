#include "workflow/starts.h"

#include "base/random.h"
#include "base/text.h"
#include "desired/readers.h"
#include "desired/submissions.h"

enum { ID_BYTES = 4 };

struct run_start {
	struct run_starts *starts;
	char *id;
	struct reply reply;
	struct reader_call *call; /* while the workflow is being read */
	struct run *run;	  /* afterwards */
	char *stack_place;	  /* "file:line:column" of the workflow's `stack` */
};

struct run_starts {
	struct tracker *tracker;
	run_prepared *prepared;
	void *context;
	/* The run's id -> struct run_start. One whose stack is being requested is not in here. */
	struct map reading;
};

static void run_start_free(struct run_start *start)
{
	if (!start)
		return;
	run_free(start->run);
	free(start->stack_place);
	free(start->id);
	free(start);
}

DEFINE_OWNED(run_start)

/* When the reconciler stops, this gets a failure after `starts` has been freed. */
static void on_stack_requested(const struct strings *stacks UNUSED, struct error *failure,
			       void *context)
{
	owned(run_start) start = context;

	if (!failure) {
		start->starts->prepared(take(start->run), &start->reply, start->starts->context);
		return;
	}
	text_set(&failure->place, start->stack_place);
	error_wrap(failure, "cannot request the workflow's stack");
	reply_error(&start->reply, failure);
}

/* The stack takes its sources from the run's head, even if the main branch has moved on since. */
static int request_stack(struct run_start *start, struct error *err)
{
	owned(json) document = yaml_node_to_json(start->run->workflow->stack);
	owned(char) spec = json_canonical(document);
	owned(char) name = run_stack(start->run);
	const struct submission_order order = { .input = { .spec = spec, .name = name },
						.actor = start->run->actor,
						.revision = start->run->basis,
						.done = on_stack_requested,
						.context = start };

	return submissions_add(tracker_submissions(start->starts->tracker), &order, err);
}

static void on_workflow_read(const struct reader_reply *read, void *context)
{
	struct run_start *start = context;
	scoped(error) err = { 0 };

	map_remove(&start->starts->reading, start->id);
	start->stack_place = text_copy(json_get_text(read->result, "stack_place"));
	if (read->failure ||
	    run_from_json(json_object_get(read->result, "run"), &start->run, &err) < 0 ||
	    request_stack(start, &err) < 0) {
		reply_error(&start->reply, read->failure ? read->failure : &err);
		run_start_free(start);
	}
}

void run_starts_add(struct run_starts *starts, const char *workflow, const char *task,
		    const char *actor, struct reply reply)
{
	struct run_start *start = xalloc(sizeof(*start));

	*start = (struct run_start){ starts, random_hex(ID_BYTES), reply };
	map_put(&starts->reading, start->id, start);

	json_t *arguments = json_pack("{ss so so so ss}", "id", start->id, "workflow",
				      json_text(workflow), "task", json_text(task), "actor",
				      json_text(actor), "basis",
				      tracker_main(starts->tracker)->revision);

	start->call = readers_send(tracker_readers(starts->tracker), READER_MAIN, "workflow",
				   arguments, on_workflow_read, start);
}

struct run_starts *run_starts_new(struct tracker *tracker, run_prepared *prepared, void *context)
{
	struct run_starts *starts = xalloc(sizeof(*starts));

	*starts = (struct run_starts){ tracker, prepared, context };
	return starts;
}

static void abandon(struct run_start *start)
{
	reader_call_cancel(start->call);
	reply_stopping(&start->reply);
	run_start_free(start);
}

void run_starts_free(struct run_starts *starts)
{
	map_release_with(&starts->reading, abandon);
	free(starts);
}
