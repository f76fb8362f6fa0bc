/* Reading what units of a real embedded host have printed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "node/machine/host_start.h"
#include "node/machine/host_stop.h"
#include "node/systemd/journal.h"
#include "support/booted.h"

struct listener {
	struct buffer heard;
	struct booted *booted;
};

/* Returns once the words have been printed, which is before the journal has them. */
static void say(struct booted *booted, const char *identifier, const char *words)
{
	owned(char) lines = text_format("Type=oneshot\nSyslogIdentifier=%s\n"
					"ExecStart=/usr/bin/printf '%%%%s\\\\n' %s",
					identifier, words);

	booted_define(booted, "speaker.service", lines);
	booted_order(booted, "StartUnit", "speaker.service");
	booted_await(booted, "speaker.service", "inactive");
}

static bool hear(const struct journal_line *line, void *context)
{
	struct listener *listener = context;

	buffer_printf(&listener->heard, "%s=%s ", line->label, line->text);
	if (text_equal(line->text, "cue"))
		say(listener->booted, "aa:late", "more end unheard");
	return !text_equal(line->text, "end");
}

static void expect(struct booted *booted, struct journal_query query, const char *lines)
{
	struct listener listener = { .booted = booted };
	scoped(error) err = { 0 };

	query.data_dir = booted->data_dir;
	query.incarnation = "aa";
	booted_check(journal_read(&query, hear, &listener, &err), &err);
	assert_string_equal(buffer_text(&listener.heard), lines);
	buffer_release(&listener.heard);
}

static void lines_are_chosen_by_incarnation_label_and_place(void **state)
{
	struct booted *booted = *state;

	expect(booted, (struct journal_query){ 0 }, "");
	say(booted, "aa:db/init", "1");
	expect(booted, (struct journal_query){ 0 }, "db/init=1 ");
	say(booted, "aab:db", "foreign");
	expect(booted, (struct journal_query){ 0 }, "db/init=1 ");
	say(booted, "aa:db", "2 3");
	expect(booted, (struct journal_query){ .last = 9 }, "db/init=1 db=2 db=3 ");
	say(booted, "aa:db2", "4");
	expect(booted, (struct journal_query){ .last = 2 }, "db=3 db2=4 ");
	expect(booted, (struct journal_query){ .label = "db" }, "db/init=1 db=2 db=3 ");
	expect(booted, (struct journal_query){ .label = "db", .last = 1 }, "db=3 ");
	expect(booted, (struct journal_query){ .since_us = (clock_now() + 60) * 1000000 }, "");
}

static void lines_outlive_the_host(void **state)
{
	struct booted *booted = *state;
	scoped(error) err = { 0 };

	say(booted, "aa:db", "before");
	booted_check(host_stop(booted->data_dir, &err), &err);
	expect(booted, (struct journal_query){ 0 }, "db=before ");
	host_free(take(booted->host));
	booted_check(host_start(booted->data_dir, RUNTIME_EMBEDDED, &booted->host, &err), &err);
	say(booted, "aa:db", "after");
	expect(booted, (struct journal_query){ 0 }, "db=before db=after ");
}

static void following_finds_a_label_that_is_new(void **state)
{
	say(*state, "aa:db", "old cue");
	expect(*state, (struct journal_query){ .follow = true, .last = 1 },
	       "db=cue late=more late=end ");
}

static void following_ends_with_its_reader(void **state)
{
	int ends[2];

	say(*state, "aa:db", "only");
	assert_int_equal(pipe(ends), 0);
	fd_close(&ends[0]);
	expect(*state, (struct journal_query){ .follow = true, .output_fd = ends[1] }, "db=only ");
	fd_close(&ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		booted_test(lines_are_chosen_by_incarnation_label_and_place),
		booted_test(lines_outlive_the_host),
		booted_test(following_finds_a_label_that_is_new),
		booted_test(following_ends_with_its_reader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
