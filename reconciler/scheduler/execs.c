#include "scheduler/execs.h"

#include <inttypes.h>
#include <sys/pidfd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "scheduler/preconditions.h"

struct session {
	struct sessions *sessions;
	char *key;
	uint64_t operation;
	struct action *action;
	struct pairs trailers;
	int caller;
	sd_event_source *caller_ending;
};

struct sessions {
	struct daemon *daemon;
	struct map open; /* the operation's number, as text -> struct session */
};

static void close_session(struct session *session, enum result result, const char *summary)
{
	struct daemon *daemon = session->sessions->daemon;
	scoped(outcome) outcome = { .result = result, .summary = text_copy(summary) };

	ledger_end(daemon->ledger, session->operation, session->action, &outcome,
		   &session->trailers);
	loop_wake(daemon->loop);
	map_remove(&session->sessions->open, session->key);
	sd_event_source_disable_unref(session->caller_ending);
	fd_close(&session->caller);
	pairs_release(&session->trailers);
	action_free(session->action);
	free(session->key);
	free(session);
}

static int on_caller_ended(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			   void *context)
{
	close_session(context, RESULT_INTERRUPTED, "its caller ended before the command did");
	return 0;
}

static int check_target(const struct record *record, const char *service, struct error *err)
{
	if (service && !stack_service(record->release->spec, service))
		return error_set(err, FAULT_MISSING, "stack '%s' has no service '%s'", record->name,
				 service);
	return 0;
}

/* A stop takes a while, and until its end a new command could read the secret from the sandbox. */
static int check_secrets(const struct daemon *daemon, const struct record *record,
			 struct error *err)
{
	if (record->restricting == RESTRICTING_NOTHING ||
	    node_check_host_secrets(daemon->node, record, err) == 0)
		return 0;
	error_wrap(err, "stack '%s' is being stopped", record->name);
	err->kind = FAULT_PASSING;
	return error_hint(err, "'paddock sync %s' waits until it runs again", record->name);
}

static struct session *open_session(struct sessions *sessions, const struct record *record,
				    const struct session_request *request)
{
	struct daemon *daemon = sessions->daemon;
	struct session *session = xalloc(sizeof(*session));

	session->sessions = sessions;
	session->action = action_new(ACTION_EXEC, record->name, request->actor,
				     record->release->revision);
	session->action->why = text_format("running %.200s", request->program);
	pairs_setf(&session->trailers, "Paddock-Program", "%.200s", request->program);
	pairs_setf(&session->trailers, "Paddock-Arguments", "sha256:%.64s", request->arguments);
	if (request->service)
		pairs_set(&session->trailers, "Paddock-Service", request->service);
	session->operation = ledger_begin(daemon->ledger, session->action, &session->trailers);
	session->key = text_format("%" PRIu64, session->operation);
	session->caller = request->pid > 0 ? pidfd_open(request->pid, 0) : -1;
	if (session->caller >= 0)
		sd_event_add_io(loop_events(daemon->loop), &session->caller_ending, session->caller,
				EPOLLIN, on_caller_ended, session);
	map_put(&sessions->open, session->key, session);
	return session;
}

int session_begin(struct sessions *sessions, const struct session_request *request, json_t **out,
		  struct error *err)
{
	struct daemon *daemon = sessions->daemon;
	const struct record *record = NULL;

	if (ask_running_record(daemon, request->stack, &record, err) < 0 ||
	    check_target(record, request->service, err) < 0 ||
	    check_secrets(daemon, record, err) < 0)
		return -1;

	struct record serving = *record;

	/* While an update waits for a build or an image, what runs is the release before it. */
	if (record->fallback && !node_has_artifacts(daemon->node, record))
		serving.release = record->fallback;

	owned(json) snapshot = record_to_json(&serving);
	struct session *session = open_session(sessions, record, request);

	loop_wake(daemon->loop);
	if (ledger_flush(daemon->ledger, err) < 0) {
		close_session(session, RESULT_FAILED, "its start could not be recorded");
		return -1;
	}
	*out = json_pack("{sI sO}", "operation", (json_int_t)session->operation, "record",
			 snapshot);
	return 0;
}

int session_end(struct sessions *sessions, uint64_t operation, int exit_status, const char *failure,
		struct error *err)
{
	owned(char) key = text_format("%" PRIu64, operation);
	struct session *session = map_get(&sessions->open, key);

	if (!session)
		return error_set(err, FAULT_MISSING, "operation %s is not an open exec", key);

	owned(char) ending = text_format("%s exited with status %d",
					 pairs_get(&session->trailers, "Paddock-Program"),
					 exit_status);

	if (!failure)
		pairs_setf(&session->trailers, "Paddock-Exit-Status", "%d", exit_status);
	close_session(session, failure || exit_status ? RESULT_FAILED : RESULT_OK,
		      failure ? failure : ending);
	return ledger_flush(sessions->daemon->ledger, err);
}

void session_interrupt(struct sessions *sessions, uint64_t operation, const char *why)
{
	owned(char) key = text_format("%" PRIu64, operation);
	struct session *session = map_get(&sessions->open, key);

	if (session)
		close_session(session, RESULT_INTERRUPTED, why);
}

char *session_digest(const struct strings *argv)
{
	owned(json) list = json_from_strings(argv);
	owned(char) canonical = json_canonical(list);

	return digest_text(canonical);
}

struct sessions *sessions_new(struct daemon *daemon)
{
	struct sessions *sessions = xalloc(sizeof(*sessions));

	sessions->daemon = daemon;
	return sessions;
}

void sessions_free(struct sessions *sessions)
{
	struct map open = sessions->open;

	sessions->open = (struct map){ 0 };
	list_each (entry, &open)
		close_session(entry->value, RESULT_INTERRUPTED,
			      "the reconciler was stopped; the command may go on");
	map_release(&open);
	free(sessions);
}
