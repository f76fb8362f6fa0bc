#include "booted.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/machine/host_start.h"
#include "node/machine/host_stop.h"
#include "node/systemd/manager.h"

enum { PATIENCE_MS = 60000 };

void booted_check(int result, const struct error *err)
{
	if (result != 0)
		fail_msg("%s", err->text);
}

int booted_setup(void **state)
{
	struct booted *booted = *state = xalloc(sizeof(*booted));
	scoped(error) err = { 0 };

	booted->data_dir = text_copy("/tmp/paddock-test-XXXXXX");
	assert_non_null(mkdtemp(booted->data_dir));
	if (host_start(booted->data_dir, RUNTIME_EMBEDDED, &booted->host, &err) == 0)
		return 0;
	error_print(&err, stderr);
	booted_teardown(state);
	return -1;
}

int booted_teardown(void **state)
{
	struct booted *booted = *state;
	scoped(error) err = { 0 };

	host_free(booted->host);
	booted_check(host_stop(booted->data_dir, &err), &err);
	booted_check(tree_remove(booted->data_dir, &err), &err);
	free(booted->data_dir);
	free(booted);
	return 0;
}

void booted_define(struct booted *booted, const char *unit, const char *lines)
{
	owned(char) directory = host_path(booted->host, HOST_UNIT_DIRECTORY);
	owned(char) path = text_format("%s/%s", directory, unit);
	owned(char) sandbox = text_format("%s/paddock-.service.d", directory);
	owned(char) text = text_format("[Service]\n%s\n", lines);
	scoped(error) err = { 0 };

	/* These units belong to no stack, so there is no sandbox to put them in. */
	booted_check(tree_remove(sandbox, &err), &err);
	booted_check(directory_make(directory, 0755, &err), &err);
	booted_check(file_replace_text(path, text, (struct file_options){ 0 }, &err), &err);
	booted_check(manager_command(booted->host, "Reload", NULL, &err, ""), &err);
}

void booted_order(struct booted *booted, const char *method, const char *unit)
{
	scoped(error) err = { 0 };

	booted_check(manager_command(booted->host, method, NULL, &err, "ss", unit, "replace"),
		     &err);
}

void booted_await(struct booted *booted, const char *unit, const char *state)
{
	int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;

	for (; clock_left_ms(deadline_ms) > 0; clock_sleep_ms(2)) {
		owned(message) reply = NULL;
		scoped(error) err = { 0 };
		const char *found = NULL;
		uint32_t job = 0;

		booted_check(manager_command(booted->host, "ListUnitsByNames", &reply, &err, "as",
					     1, unit),
			     &err);
		sd_bus_message_read(reply, "a" LISTED_UNIT, 1, NULL, NULL, NULL, &found, NULL, NULL,
				    NULL, &job, NULL, NULL);
		if (text_equal(found, state) && job == 0)
			return;
	}
	fail_msg("%s did not become %s", unit, state);
}
