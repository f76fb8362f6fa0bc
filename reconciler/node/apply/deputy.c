#include "node/apply/deputy.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit/history.h"
#include "audit/search.h"
#include "audit/signer.h"
#include "audit/verdict.h"
#include "base/file.h"
#include "base/json_bytes.h"
#include "base/process.h"
#include "base/text.h"
#include "node/apply/patch.h"
#include "node/services/capture.h"
#include "node/storage/storage.h"
#include "node/systemd/journal.h"

/*
 * A deputy is ended with SIGKILL, which would leave its task running. So the work goes on in a
 * child outside its process group, which gets a descriptor that hangs up when the deputy dies.
 */
static int step_aside(struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	owned_fd lifeline = ends[0];
	owned_fd held = ends[1];
	pid_t worker = fork();

	if (worker < 0)
		return error_errno(err, "cannot fork");
	if (worker > 0) {
		TEMP_FAILURE_RETRY(waitpid(worker, NULL, 0));
		_exit(EXIT_SUCCESS);
	}
	setsid();
	signal(SIGTERM, SIG_IGN);
	return fd_take(&lifeline);
}

/* The stack gets the descriptor, so nothing about the file may be changeable. */
static int open_input(const json_t *command, struct error *err)
{
	scoped(buffer) bytes = { 0 };

	if (json_get_bytes(command, "stdin", &bytes, err) < 0)
		return -1;

	owned_fd input = process_input(bytes.data, bytes.size);

	if (input < 0 ||
	    fcntl(input, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return error_errno(err, "cannot prepare the command's input");
	return fd_take(&input);
}

int deputy_exec(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	const json_t *command = json_object_get(arguments, "command");
	const char *name = json_get_text(command, "service");
	owned_fd lifeline = step_aside(err);
	owned_fd input = lifeline < 0 ? -1 : open_input(command, err);
	scoped(capture) capture = { .stop_fd = lifeline };
	scoped(strings) argv = { 0 };
	owned(record) record = NULL;
	owned(host) host = NULL;

	if (input < 0 || record_from_json(json_object_get(arguments, "record"), &record, err) < 0 ||
	    host_connect(data_dir, &host, err) < 0)
		return -1;

	const struct service *service = name ? stack_service(record->release->spec, name) : NULL;
	owned(char) source = storage_source_path(data_dir, record, service);
	const struct task_request request = { record, service, .argv = &argv, .source = source,
					      .timeout_s = json_get_number(arguments,
									   "timeout_s") };

	json_get_strings(command, "argv", &argv);
	if (capture_run(host, &request, input, DEPUTY_OUTPUT_MAX, &capture, err) < 0)
		return -1;
	*result = json_pack("{si sb sb so}", "exit_status", capture.end.status, "timed_out",
			    capture.end.timed_out, "truncated", capture.truncated, "cause",
			    json_text(capture.end.cause));
	json_set_bytes(*result, "stdout", &capture.output);
	json_set_bytes(*result, "stderr", &capture.complaints);
	return 0;
}

/* It has a time limit of its own, and is left to finish. */
int deputy_diff(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	owned_fd lifeline = step_aside(err);
	scoped(buffer) patch = { 0 };
	owned(record) record = NULL;

	if (lifeline < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &record, err) < 0 ||
	    patch_make(data_dir, record, DEPUTY_PATCH_MAX, &patch, err) < 0)
		return -1;
	*result = json_object();
	json_set_bytes(*result, "patch", &patch);
	return 0;
}

struct page {
	json_t *json;
	size_t lines_left, bytes;
};

static bool add_line(const struct journal_line *line, void *context)
{
	struct page *page = context;

	if (page->lines_left == 0 || page->bytes >= DEPUTY_OUTPUT_MAX) {
		json_object_set_new(page->json, "more", json_true());
		return false;
	}
	page->lines_left--;
	page->bytes += strlen(line->label) + strlen(line->text);
	json_array_append_new(json_object_get(page->json, "lines"), journal_line_to_json(line));
	json_object_set_new(page->json, "next", json_text(line->cursor));
	return true;
}

int deputy_logs(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	const struct journal_query query = {
		.data_dir = data_dir,
		.incarnation = json_get_text(arguments, "incarnation"),
		.label = json_get_text(arguments, "label"),
		.after = json_get_text(arguments, "after"),
		.since_us = json_get_number(arguments, "since_us"),
		.until_us = json_get_number(arguments, "until_us"),
		.last = (size_t)json_get_number(arguments, "last"),
	};
	owned(json) json = json_pack("{s[] so sb}", "lines", "next", json_text(query.after), "more",
				     false);
	struct page page = { json, (size_t)json_get_number(arguments, "limit") };

	if (query.incarnation && journal_read(&query, add_line, &page, err) < 0)
		return -1;
	*result = take(json);
	return 0;
}

static void add_entry(json_t *entry, void *entries)
{
	json_array_append(entries, entry);
}

/* It looks for one entry more than fits, to know whether there is another page. */
int deputy_audit(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	size_t limit = (size_t)json_get_number(arguments, "limit");
	owned(json) filter = json_copy(json_object_get(arguments, "filter"));
	owned(json) entries = json_array();

	json_object_set_new(filter, "limit", json_sprintf("%zu", limit + 1));
	if (audit_search(data_dir, filter, add_entry, entries, err) < 0)
		return -1;

	bool more = json_array_remove(entries, limit) == 0;
	const char *next = more ? json_get_text(json_array_get(entries, limit - 1), "commit") :
				  NULL;

	*result = json_pack("{sO so}", "entries", entries, "next", json_text(next));
	return 0;
}

int deputy_verdict(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	scoped(history) history = { 0 };
	scoped(verdict) verdict = { 0 };
	owned(json) signer = NULL;

	if (history_open(&history, data_dir, err) < 0 ||
	    signer_describe(data_dir, history.host, &signer, err) < 0)
		return -1;

	owned(char) branch = text_format(TRAIL_BRANCH_PREFIX "%s", history.host);
	const struct verdict_query query = { history.repo, history.host, history.tip,
					     json_get_text(signer, "key") };

	if (verdict_reach(&query, &verdict, err) < 0)
		return -1;
	*result = json_pack("{sb sb so s[o]}", "ok", !verdict.reason, "key_known", true, "data_dir",
			    json_text(data_dir), "trails",
			    verdict_to_json(branch, history.tip, &verdict));
	return 0;
}
