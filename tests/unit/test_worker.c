/*
 * Workers as real processes. Programs are looked for beside the running one, so this test copies
 * itself into a directory in which it is also every worker program.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/playground.h"
#include "worker/privileges.h"
#include "worker/programs.h"
#include "worker/serve.h"
#include "worker/worker.h"

enum { PATIENCE_MS = 120 * 1000, MIB = 1 << 20, BOUND_MIB = 16 };

/* The worker's side. */

static int prepare(const json_t *setup, struct error *err)
{
	const struct confinement confinement = { .user = STRANGER,
						 .root = "",
						 .memory_bytes = (size_t)BOUND_MIB * MIB };

	if (json_get_flag(setup, "refuse"))
		return error_set(err, FAULT_DENIED, "it cannot be prepared");
	return json_get_flag(setup, "confined") ? privileges_drop(&confinement, err) : 0;
}

static int echo(const json_t *arguments, json_t **result, struct error *err UNUSED)
{
	worker_report_progress("half way");
	*result = json_deep_copy(arguments);
	return 0;
}

static int refuse(const json_t *arguments UNUSED, json_t **result UNUSED, struct error *err)
{
	error_set(err, FAULT_MISSING, "there is none");
	err->place = text_copy("a.yaml:1:2");
	return error_hint(err, "add one");
}

static int describe(const json_t *arguments UNUSED, json_t **result, struct error *err UNUSED)
{
	owned(char) title = NULL;
	scoped(buffer) line = { 0 };
	owned_fd command_line = open("/proc/self/cmdline", O_RDONLY);
	int death_signal = 0;

	fd_read_all(command_line, MIB, &line);
	for (size_t i = 0; i < line.size; i++)
		if (!line.data[i])
			line.data[i] = ' ';
	title = buffer_take(&line);
	text_trim_end(title);
	prctl(PR_GET_PDEATHSIG, &death_signal);
	*result = json_pack("{si si si sb sb sb ss}", "pid", getpid(), "uid", geteuid(),
			    "death_signal", death_signal, "sees_files", file_exists("/etc"),
			    "dumpable", prctl(PR_GET_DUMPABLE), "sees_secret",
			    getenv("SECRET") || getenv("https_proxy"), "title", title);
	return 0;
}

static int hang(const json_t *arguments UNUSED, json_t **result UNUSED, struct error *err UNUSED)
{
	worker_report_progress("hanging");
	return pause();
}

static int die(const json_t *arguments UNUSED, json_t **result UNUSED, struct error *err UNUSED)
{
	return raise(SIGKILL);
}

static int touch(const json_t *path, json_t **result UNUSED, struct error *err)
{
	return file_replace_text(json_string_value(path), "", (struct file_options){ 0 }, err);
}

/* The memory is never touched, so without a bound this costs the machine nothing. */
static int allocate(const json_t *mebibytes, json_t **result UNUSED, struct error *err UNUSED)
{
	void *volatile memory = xresize(NULL, (size_t)json_integer_value(mebibytes), MIB);

	free(memory);
	return 0;
}

/* Writes the text, `count` times, where the reply belongs. */
static int babble(const json_t *arguments, json_t **result UNUSED, struct error *err UNUSED)
{
	for (int64_t i = 0; i < json_get_number(arguments, "count"); i++)
		fputs(json_get_text(arguments, "text"), stdout);
	fflush(stdout);
	return pause();
}

static const struct worker_handler handlers[] = {
	{ "echo", echo },	  { "refuse", refuse }, { "describe", describe },
	{ "hang", hang },	  { "die", die },	{ "touch", touch },
	{ "allocate", allocate }, { "babble", babble }, { 0 },
};

/* The reconciler's side. */

static sd_event *events;

struct seen {
	unsigned replies;
	enum worker_ending ending;
	json_t *result;
	struct error failure;
	char *progress;
};

static void seen_release(struct seen *seen)
{
	json_decref(seen->result);
	error_release(&seen->failure);
	free(seen->progress);
}

static void on_progress(const char *text, void *context)
{
	text_set(&((struct seen *)context)->progress, text);
}

static void on_done(const struct worker_reply *reply, void *context)
{
	struct seen *seen = context;

	assert_true(!reply->result != !reply->failure);
	seen->replies++;
	seen->ending = reply->ending;
	seen->result = json_deep_copy(reply->result);
	if (reply->failure) {
		seen->failure = *reply->failure;
		*reply->failure = (struct error){ 0 };
	}
}

#define REQUEST(seen, ...) \
	(&(struct worker_request){ __VA_ARGS__, .timeout_ms = PATIENCE_MS, \
				   .progress = on_progress, .done = on_done, .context = (seen) })

#define run_until(condition) \
	while (!(condition)) \
	assert_int_equal(sd_event_run(events, PATIENCE_MS * 1000ULL), 1)

static void ask(const struct worker_request *request)
{
	const struct seen *seen = request->context;

	worker_start(events, WORKER_READER, request);
	assert_int_equal(seen->replies, 0);
	run_until(seen->replies);
}

static void a_large_request_gets_progress_and_its_result(void **state UNUSED)
{
	owned(char) large = text_format("%*s\n", 3 * MIB, "");
	owned(json) arguments = json_pack("{si ss}", "z", 1, "a", large);
	scoped(seen) seen = { 0 };

	ask(REQUEST(&seen, "echo", .arguments = arguments));
	assert_true(json_equal(seen.result, arguments));
	assert_string_equal(json_object_iter_key(json_object_iter(seen.result)), "z");
	assert_string_equal(seen.progress, "half way");
}

static void an_error_keeps_its_kind_place_and_hint(void **state UNUSED)
{
	scoped(error) err = { 0 };
	json_t *result = NULL;

	assert_refused(worker_call(WORKER_READER, REQUEST(NULL, "refuse"), &result, &err),
		       FAULT_MISSING, "there is none");
	assert_string_equal(err.place, "a.yaml:1:2");
	assert_string_equal(err.hint, "add one");
	assert_refused(worker_call(WORKER_READER, REQUEST(NULL, "dance"), &result, &err),
		       FAULT_USAGE, "has no request 'dance'");
}

static void a_worker_is_late_dies_or_cannot_start(void **state UNUSED)
{
	scoped(seen) late = { 0 }, died = { 0 }, missing = { 0 };
	struct worker_request *hurried = REQUEST(&late, "hang");

	hurried->timeout_ms = 50;
	ask(hurried);
	assert_int_equal(late.ending, WORKER_LATE);

	ask(REQUEST(&died, "die"));
	assert_int_equal(died.ending, WORKER_DIED);
	assert_error(&died.failure, FAULT_TRANSIENT, "was killed by signal 9");

	worker_proceed(worker_start(events, WORKER_FORGE, REQUEST(&missing, "echo", .held = true)));
	assert_int_equal(missing.replies, 0);
	run_until(missing.replies);
	assert_error(&missing.failure, FAULT_TRANSIENT, "cannot open the program");
}

static void a_reply_that_is_oversized_or_malformed_ends_the_worker(void **state UNUSED)
{
	const struct {
		const char *text;
		int count;
		const char *words;
	} cases[] = {
		{ "0123456789abcdef", 2 * MIB / 16, "wrote more than 1 MiB" },
		{ "no JSON\n", 1, "gave a malformed reply" },
		{ "{\"error\": {\"kind\": 99, \"text\": \"a\"}}\n", 1, "gave a malformed reply" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(json) arguments = json_pack("{ss si}", "text", cases[i].text, "count",
						  cases[i].count);
		scoped(seen) seen = { 0 };

		ask(REQUEST(&seen, "babble", .arguments = arguments, .reply_max = MIB));
		assert_int_equal(seen.ending, WORKER_DIED);
		assert_error(&seen.failure, FAULT_TRANSIENT, cases[i].words);
	}
}

static void a_held_request_runs_only_if_it_may_proceed(void **state UNUSED)
{
	owned(json) first = json_string("first"), second = json_string("second");
	scoped(seen) dropped = { 0 }, allowed = { 0 };
	struct worker *never = worker_start(
		events, WORKER_NODE, REQUEST(&dropped, "touch", .arguments = first, .held = true));
	struct worker *later = worker_start(
		events, WORKER_NODE, REQUEST(&allowed, "touch", .arguments = second, .held = true));

	worker_proceed(later);
	run_until(allowed.replies);
	assert_true(worker_is_held(never));
	worker_free(never);
	assert_shell("ls", "second");
	assert_int_equal(dropped.replies, 0);
}

static void a_standby_takes_the_next_order_and_shows_it(void **state UNUSED)
{
	owned(worker_standby) standby UNUSED = worker_standby_new(events);
	owned(char) children = text_format("/proc/self/task/%d/children", getpid());
	scoped(seen) seen = { 0 };

	assert_int_equal(sd_event_run(events, PATIENCE_MS * 1000ULL), 1);

	owned(char) waiting = file_read_text(children);

	worker_proceed(worker_start(events, WORKER_NODE,
				    REQUEST(&seen, "describe", "shop", .held = true)));
	run_until(seen.replies);
	assert_int_equal(json_get_number(seen.result, "pid"), strtol(waiting, NULL, 10));
	assert_string_equal(json_get_text(seen.result, "title"), "paddock-node describe shop");
}

static void a_confined_worker_has_nothing_of_root(void **state UNUSED)
{
	playground_need_root();

	owned(json) setup = json_pack("{sb}", "confined", true);
	scoped(seen) seen = { 0 };

	setenv("SECRET", "1", 1);
	setenv("https_proxy", "http://me:password@proxy.test", 1);
	ask(REQUEST(&seen, "describe", .setup = setup));
	assert_int_equal(json_get_number(seen.result, "uid"), STRANGER);
	assert_int_equal(json_get_number(seen.result, "death_signal"), SIGKILL);
	assert_false(json_get_flag(seen.result, "sees_files"));
	assert_false(json_get_flag(seen.result, "sees_secret"));
	assert_false(json_get_flag(seen.result, "dumpable"));
}

static void the_memory_bound_fails_one_request(void **state UNUSED)
{
	playground_need_root();

	owned(json) setup = json_pack("{sb}", "confined", true);
	/* Beyond the bound, and beyond the room that the sanitizers get on top of it. */
	owned(json) much = json_integer(512), little = json_integer(BOUND_MIB / 2);
	struct worker_queue *queue = worker_queue_new(events, WORKER_READER, setup);
	scoped(seen) greedy = { 0 }, modest = { 0 };

	worker_queue_send(queue, REQUEST(&greedy, "allocate", .arguments = much));
	worker_queue_send(queue, REQUEST(&modest, "allocate", .arguments = little));
	run_until(modest.replies);
	worker_queue_free(queue);
	assert_int_equal(greedy.ending, WORKER_DIED);
	assert_non_null(modest.result);
}

static int64_t pid_that_answers(struct worker_queue *queue)
{
	scoped(seen) seen = { 0 };

	worker_queue_send(queue, REQUEST(&seen, "describe"));
	run_until(seen.replies);
	assert_non_null(seen.result);
	return json_get_number(seen.result, "pid");
}

static void a_queue_keeps_its_process_until_that_dies_or_is_late(void **state UNUSED)
{
	struct worker_queue *queue = worker_queue_new(events, WORKER_READER, NULL);
	scoped(seen) refused = { 0 }, died = { 0 }, late = { 0 };
	struct worker_request *hurried = REQUEST(&late, "hang");
	int64_t first = pid_that_answers(queue);

	worker_queue_send(queue, REQUEST(&refused, "refuse"));
	assert_int_equal(pid_that_answers(queue), first);
	assert_int_equal(refused.ending, WORKER_REPLIED);

	worker_queue_send(queue, REQUEST(&died, "die"));

	int64_t second = pid_that_answers(queue);

	assert_int_equal(died.ending, WORKER_DIED);
	assert_int_not_equal(second, first);

	hurried->timeout_ms = 50;
	worker_queue_send(queue, hurried);
	assert_int_not_equal(pid_that_answers(queue), second);
	assert_int_equal(late.ending, WORKER_LATE);
	worker_queue_free(queue);
}

static void each_request_learns_why_its_worker_cannot_be_prepared(void **state UNUSED)
{
	owned(json) setup = json_pack("{sb}", "refuse", true);
	struct worker_queue *queue = worker_queue_new(events, WORKER_READER, setup);
	scoped(seen) first = { 0 }, second = { 0 };

	worker_queue_send(queue, REQUEST(&first, "echo"));
	worker_queue_send(queue, REQUEST(&second, "echo"));
	run_until(second.replies);
	worker_queue_free(queue);
	assert_error(&first.failure, FAULT_DENIED, "it cannot be prepared");
	assert_error(&second.failure, FAULT_DENIED, "it cannot be prepared");
}

static void free_the_queue(const struct worker_reply *reply UNUSED, void *context)
{
	struct worker_queue **queue = context;

	worker_queue_free(take(*queue));
}

static void a_reply_may_free_its_queue(void **state UNUSED)
{
	struct worker_queue *queue = worker_queue_new(events, WORKER_READER, NULL);
	scoped(seen) dropped = { 0 };

	worker_queue_send(queue,
			  &(struct worker_request){ "echo", .timeout_ms = PATIENCE_MS,
						    .done = free_the_queue, .context = &queue });
	worker_queue_send(queue, REQUEST(&dropped, "echo"));
	run_until(!queue);
	assert_int_equal(sd_event_run(events, 0), 0);
	assert_int_equal(dropped.replies, 0);
}

static void a_program_that_an_upgrade_replaces_is_still_the_one_that_runs(void **state UNUSED)
{
	scoped(error) err = { 0 };
	owned(char) directory = programs_directory(&err);
	scoped(seen) seen = { 0 };

	programs_open();
	shell("cp --remove-destination /bin/false %s/paddock-reader", directory);
	ask(REQUEST(&seen, "describe"));
	assert_non_null(seen.result);
}

static int run_a_copy(void)
{
	execl("/bin/sh", "sh", "-ec",
	      "top=$(mktemp -d); trap 'rm -r \"$top\"' EXIT; mkdir -p \"$top/libexec/units\"\n"
	      "cp \"$0\" \"$top/test\"; ln \"$top/test\" \"$top/libexec/paddock-node\"\n"
	      "ln \"$top/test\" \"$top/libexec/paddock-reader\"; \"$top/test\" copied",
	      path_absolute("/proc/self/exe"), NULL);
	return EXIT_FAILURE;
}

int main(int argc, char **argv UNUSED)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_large_request_gets_progress_and_its_result),
		cmocka_unit_test(an_error_keeps_its_kind_place_and_hint),
		cmocka_unit_test(a_worker_is_late_dies_or_cannot_start),
		cmocka_unit_test(a_reply_that_is_oversized_or_malformed_ends_the_worker),
		playground_test(a_held_request_runs_only_if_it_may_proceed),
		cmocka_unit_test(a_standby_takes_the_next_order_and_shows_it),
		cmocka_unit_test(a_confined_worker_has_nothing_of_root),
		cmocka_unit_test(the_memory_bound_fails_one_request),
		cmocka_unit_test(a_queue_keeps_its_process_until_that_dies_or_is_late),
		cmocka_unit_test(each_request_learns_why_its_worker_cannot_be_prepared),
		cmocka_unit_test(a_reply_may_free_its_queue),
		playground_test(a_program_that_an_upgrade_replaces_is_still_the_one_that_runs),
	};

	if (text_after(program_invocation_short_name, "paddock-"))
		return worker_serve(&(struct worker_service){ prepare, handlers });
	if (argc == 1)
		return run_a_copy();
	if (sd_event_new(&events) < 0)
		return EXIT_FAILURE;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
