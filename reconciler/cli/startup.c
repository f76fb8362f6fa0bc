#include "cli/startup.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/client/progress.h"
#include "cli/show/show.h"

enum { POLL_MS = 250 };

static bool is_in_phase(const json_t *stack, enum phase phase)
{
	return text_equal(json_get_text(stack, "phase"), phase_name(phase));
}

static bool is_starting(const json_t *stack)
{
	return is_in_phase(stack, PHASE_WAITING) || is_in_phase(stack, PHASE_PROVISIONING);
}

bool startup_has_failed(const json_t *stack)
{
	return !is_in_phase(stack, PHASE_READY) && !is_in_phase(stack, PHASE_SLEEPING) &&
	       !is_starting(stack);
}

bool startup_has_expired(const json_t *stack)
{
	return is_in_phase(stack, PHASE_EXPIRED);
}

void startup_show_failure(const struct invocation *cli, const json_t *stack)
{
	scoped(error) err = { 0 };

	if (!startup_has_expired(stack)) {
		show_failure(cli, stack);
		return;
	}
	error_set(&err, FAULT_INPUT, "stack '%s' expired at %s, before it could be used",
		  json_get_text(stack, "name"), json_get_text(stack, "expires"));
	error_hint(&err, "its 'ttl' counts from the beginning of its start; ask for a longer one");
	fflush(stdout);
	error_print(&err, stderr);
}

/* A removal is waited for too, since only its end shows whether the stack expired. */
static bool must_wait(const json_t *stacks)
{
	bool pending = false;

	json_each (stack, stacks) {
		if (startup_has_expired(stack))
			return false;
		pending = pending || is_starting(stack) ||
			  (is_in_phase(stack, PHASE_DESTROYING) && !json_get_text(stack, "reason"));
	}
	return pending;
}

static const json_t *find_stack(const json_t *status, const char *name)
{
	const json_t *stacks = json_object_get(status, "stacks");

	json_each (stack, stacks)
		if (text_equal(json_get_text(stack, "name"), name))
			return stack;
	return NULL;
}

/* One stack is asked for by name, which spares the reconciler a report on all the others. */
static int read_status(const struct invocation *cli, const json_t *stacks, json_t **out,
		       struct error *err)
{
	const char *first = json_get_text(json_array_get(stacks, 0), "name");
	scoped(error) unknown = { 0 };

	if (json_array_size(stacks) == 1 &&
	    client_call_stack(cli, "GET", first, "", NULL, out, &unknown) == 0)
		return 0;
	if (client_call(cli, "GET", "/v1/stacks", NULL, out, err) < 0)
		return error_wrap(err, "stopped waiting for '%s'", first);
	return 0;
}

static int refresh(const struct invocation *cli, const json_t *stacks, struct error *err)
{
	owned(json) status = NULL;

	if (read_status(cli, stacks, &status, err) < 0)
		return -1;
	json_each (stack, stacks) {
		const char *name = json_get_text(stack, "name");
		const json_t *now = find_stack(status, name);

		/* A stack that Git declares may take the name as soon as it is free. */
		if (!now ||
		    !text_equal(json_get_text(now, "parent"), json_get_text(stack, "parent")))
			return error_set(err, FAULT_INPUT,
					 "stack '%s' was withdrawn before it was ready", name);
		json_object_update(stack, (json_t *)now);
	}
	return 0;
}

int startup_await(const struct invocation *cli, const json_t *stacks, struct error *err)
{
	scoped(progress) progress = progress_begin((struct progress_subject){ .room = true });
	owned(json) status = json_pack("{sO}", "stacks", stacks);

	json_each (stack, stacks)
		if (is_starting(stack) && json_get_text(stack, "reason"))
			fprintf(stderr, "stack %s is waiting: %s\n", json_get_text(stack, "name"),
				json_get_text(stack, "reason"));
	while (must_wait(stacks)) {
		if (progress_is_due(&progress))
			progress_show(&progress, status);
		clock_sleep_ms(POLL_MS);
		if (refresh(cli, stacks, err) < 0)
			return -1;
	}
	return 0;
}

/* Only names go to standard output, so that a script can keep them. */
static void show_stack(const struct invocation *cli, const json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");

	puts(json_get_text(stack, "name"));
	fflush(stdout);
	if (startup_has_failed(stack)) {
		startup_show_failure(cli, stack);
		return;
	}
	json_each (service, services)
		if (json_get_text(service, "url"))
			fprintf(stderr, "  %s: %s\n", json_get_text(service, "name"),
				json_get_text(service, "url"));
}

int startup_show_new(const struct invocation *cli, const json_t *reply, bool waits,
		     struct error *err)
{
	const json_t *stacks = json_object_get(reply, "stacks");
	bool succeeded = true;

	if (waits && startup_await(cli, stacks, err) < 0)
		return -1;
	json_each (stack, stacks) {
		succeeded = succeeded && !startup_has_failed(stack);
		if (!cli->json)
			show_stack(cli, stack);
	}
	if (cli->json)
		cli_print_json(reply);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
