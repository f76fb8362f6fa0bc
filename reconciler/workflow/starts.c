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
	char *api_key;
	json_t *read;	   /* the run as the reader has made it */
	struct run *run;   /* the attempt whose stack is being requested */
	unsigned made;	   /* how many attempts have been recorded */
	char *stack_place; /* "file:line:column" of the workflow's `stack` */
};

struct run_starts {
	const struct workflow_parts *parts;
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
	json_decref(start->read);
	free(start->api_key);
	free(start->id);
	free(start);
}

DEFINE_OWNED(run_start)

static int request_next(struct run_start *start, struct error *err);

static void refuse(const struct run_start *start, struct error *failure)
{
	text_set(&failure->place, start->stack_place);
	error_wrap(failure, "cannot request the workflow's stack");
	if (start->made > 0)
		error_wrap(failure, "started only %u attempt%s, as run %s", start->made,
			   plural(start->made), start->id);
	reply_error(&start->reply, failure);
}

/* When the reconciler stops, this gets a failure after `starts` has been freed. */
static void on_stack_requested(const struct strings *stacks UNUSED, struct error *failure,
			       void *context)
{
	owned(run_start) start = context;
	scoped(error) err = { 0 };

	if (failure) {
		refuse(start, failure);
		return;
	}

	bool is_last = ++start->made == workflow_attempts(start->run->workflow);

	start->starts->prepared(take(start->run), is_last ? &start->reply : NULL,
				start->starts->context);
	if (is_last)
		return;
	if (request_next(start, &err) < 0)
		refuse(start, &err);
	else
		start = NULL;
}

/* As with the slices of any request: those that had to wait would not run side by side. */
static int check_attempts(const struct workflow_parts *parts, const struct workflow *workflow,
			  struct error *err)
{
	const char *name = workflow_parent(workflow);
	const struct release *parent = name ? map_get(&tracker_main(parts->tracker)->releases,
						      name) :
					      NULL;
	unsigned max = parent ? parent->spec->children.max :
		       name   ? 0 :
				parts->setup->config->children.max;

	if (max == 0 || workflow_attempts(workflow) <= max)
		return 0;
	return error_set(err, FAULT_INPUT, "'slices' asks for %u, but 'children.max' allows %u",
			 workflow_attempts(workflow), max);
}

/* The stack takes its sources from the run's head, even if the main branch has moved on since. */
static int request_next(struct run_start *start, struct error *err)
{
	const struct workflow_parts *parts = start->starts->parts;

	if (run_from_json(start->read, &start->run, err) < 0 ||
	    check_attempts(parts, start->run->workflow, err) < 0)
		return -1;

	struct run *run = start->run;

	text_set(&run->api_key, start->api_key);
	text_set(&run->group, workflow_attempts(run->workflow) > 1 ? start->id : NULL);
	if (start->made > 0)
		text_move(&run->id, random_hex(ID_BYTES));

	owned(char) spec = workflow_stack_spec(run->workflow);
	owned(char) name = run_first_stack(run);
	const struct submission_order order = { .input = { .spec = spec, .name = name },
						.actor = run->actor,
						.revision = run->basis,
						.done = on_stack_requested,
						.context = start };

	return submissions_add(tracker_submissions(parts->tracker), &order, err);
}

static void on_workflow_read(const struct reader_reply *read, void *context)
{
	struct run_start *start = context;
	scoped(error) err = { 0 };

	map_remove(&start->starts->reading, start->id);
	start->stack_place = text_copy(json_get_text(read->result, "stack_place"));
	start->read = json_incref(json_object_get(read->result, "run"));
	if (read->failure)
		reply_error(&start->reply, read->failure);
	else if (request_next(start, &err) < 0)
		refuse(start, &err);
	else
		return;
	run_start_free(start);
}

void run_starts_add(struct run_starts *starts, const struct run_order *order, struct reply reply)
{
	struct tracker *tracker = starts->parts->tracker;
	struct run_start *start = xalloc(sizeof(*start));

	*start = (struct run_start){ starts, random_hex(ID_BYTES), reply,
				     .api_key = text_copy(order->api_key) };
	map_put(&starts->reading, start->id, start);

	json_t *arguments = json_pack("{ss so so so ss}", "id", start->id, "workflow",
				      json_text(order->workflow), "task", json_text(order->task),
				      "actor", json_text(order->actor), "basis",
				      tracker_main(tracker)->revision);

	start->call = readers_send(tracker_readers(tracker), READER_MAIN, "workflow", arguments,
				   on_workflow_read, start);
}

struct run_starts *run_starts_new(const struct workflow_parts *parts, run_prepared *prepared,
				  void *context)
{
	struct run_starts *starts = xalloc(sizeof(*starts));

	*starts = (struct run_starts){ parts, prepared, context };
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
