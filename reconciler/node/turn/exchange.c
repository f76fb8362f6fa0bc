#include "node/turn/exchange.h"

#include "base/text.h"
#include "git/bundle.h"
#include "git/source_tree.h"
#include "model/layout.h"
#include "node/turn/notes.h"
#include "spec/stack/sources.h"

int turn_exchange_open(struct turn_exchange *exchange, struct error *err)
{
	exchange->mirror = layout_path(exchange->data_dir, LAYOUT_REPOSITORY);
	if (host_connect_inside(exchange->data_dir, &exchange->host, err) < 0)
		return -1;
	return repo_open_own(exchange->mirror, &exchange->repo, err);
}

void turn_exchange_release(struct turn_exchange *exchange)
{
	free(exchange->mirror);
	repo_free(exchange->repo);
	if (exchange->host)
		host_free(exchange->host);
}

struct service turn_service(char *workdir)
{
	return (struct service){ .name = "turn", .type = SERVICE_STORE, .workdir = workdir };
}

int turn_exchange_run(const struct turn_exchange *exchange, const char *script,
		      const struct strings *arguments, int input, struct capture *capture,
		      struct error *err)
{
	const struct service service = turn_service("/tmp");
	scoped(strings) argv = { 0 };
	const struct task_request request = { exchange->record, &service, .argv = &argv,
					      .timeout_s = TURN_GIT_TIMEOUT_S, .isolated = true };

	task_add_script(&argv, script, "turn");
	strings_extend(&argv, arguments);
	if (capture_run(exchange->host, &request, input, TURN_EXPORT_MAX, capture, err) < 0)
		return -1;
	if (capture->truncated)
		return error_set(err, FAULT_INPUT, "its commits take more than %d MiB",
				 TURN_EXPORT_MAX >> 20);
	return 0;
}

/*
 * Refuses a head that lacks a source of the stack. The stack's request would be withdrawn for that,
 * which would end the run.
 */
static int check_sources(const struct turn_exchange *exchange, const char *head, struct error *err)
{
	const struct release *release = exchange->record->release;

	list_each (entry, &release->sources.ids) {
		const struct repo_source source = { head, entry->key, release->spec_directory };
		owned(char) id = NULL;

		if (!source_key_is_path(entry->key) ||
		    repo_source_id(exchange->repo, &source, &id, err) == 0)
			continue;
		if (err->kind == FAULT_TRANSIENT)
			return -1;
		return error_set(err, FAULT_INPUT, "it left the stack without its source '%s'",
				 entry->key);
	}
	return 0;
}

int turn_exchange_admit(const struct turn_exchange *exchange, const struct turn_bundle *bundle,
			char **head, unsigned *commits, struct error *err)
{
	owned(char) directory = notes_directory(exchange->data_dir, exchange->run->id);
	owned(char) quarantine = text_format("%s/%s", directory, bundle->quarantine);
	const struct bundle_rules rules = { exchange->mirror, quarantine, run_head(exchange->run),
					    bundle->budget };

	if (bundle_admit(&rules, bundle->bytes, bundle->size, head, commits, err) < 0)
		return -1;
	return check_sources(exchange, *head, err);
}
