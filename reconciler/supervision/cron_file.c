#include "supervision/cron_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "supervision/lock.h"

enum { VERSION = 1, FILE_MAX = 512, EXIT_STATUS_MAX = 255 };

/*
 * The file is one line of these numbers. They are padded, so that it can be overwritten in place
 * on a full disk.
 */
enum { AT_STARTED, AT_ENDED, AT_RESULT, AT_EXIT_STATUS, RUN_NUMBERS };
enum {
	AT_VERSION,
	AT_RUNNING_SINCE,
	AT_FAILURES,
	AT_LAST,
	AT_LAST_FAILURE = AT_LAST + RUN_NUMBERS,
	ALL_NUMBERS = AT_LAST_FAILURE + RUN_NUMBERS,
};

struct contents {
	int64_t running_since; /* or 0 */
	struct cron_history history;
};

const char *cron_result_name(enum cron_result result)
{
	static const char *const names[] = { [CRON_OK] = "ok",
					     [CRON_FAILED] = "failed",
					     [CRON_TIMEOUT] = "timeout",
					     [CRON_INTERRUPTED] = "interrupted" };

	return names[result];
}

char *cron_run_describe(const struct cron_run *run)
{
	switch (run->result) {
	case CRON_OK:
	case CRON_FAILED:
		break;
	case CRON_TIMEOUT:
		return text_copy("ran out of time");
	case CRON_INTERRUPTED:
		return text_copy("was interrupted");
	}
	return text_format("exited with status %d", run->exit_status);
}

static struct cron_run run_from(const uint64_t *numbers)
{
	return (struct cron_run){ (int64_t)numbers[AT_STARTED], (int64_t)numbers[AT_ENDED],
				  (enum cron_result)MIN(numbers[AT_RESULT], CRON_INTERRUPTED),
				  (int)MIN(numbers[AT_EXIT_STATUS], EXIT_STATUS_MAX) };
}

static struct contents read_contents(int file)
{
	uint64_t numbers[ALL_NUMBERS] = { 0 };
	scoped(strings) words = { 0 };
	char text[FILE_MAX] = "";
	bool valid = pread(file, text, sizeof(text) - 1, 0) > 0;

	strings_split(&words, text, " \n");
	for (size_t i = 0; i < ALL_NUMBERS; i++)
		valid = valid && i < words.count &&
			text_to_number(words.items[i], INT64_MAX, &numbers[i]);
	if (!valid || numbers[AT_VERSION] != VERSION)
		return (struct contents){ 0 };
	return (struct contents){ (int64_t)numbers[AT_RUNNING_SINCE],
				  { run_from(numbers + AT_LAST),
				    run_from(numbers + AT_LAST_FAILURE),
				    (int64_t)numbers[AT_FAILURES] } };
}

static void add_run(struct buffer *text, const struct cron_run *run)
{
	buffer_printf(text, " %12lld %12lld %d %3d", (long long)run->started, (long long)run->ended,
		      (int)run->result, run->exit_status);
}

static void write_contents(int file, const struct contents *contents)
{
	scoped(buffer) text = { 0 };

	buffer_printf(&text, "%d %12lld %12lld", VERSION, (long long)contents->running_since,
		      (long long)contents->history.failures);
	add_run(&text, &contents->history.last);
	add_run(&text, &contents->history.last_failure);
	buffer_add_text(&text, "\n");
	if (pwrite(file, text.data, text.size, 0) > 0)
		fdatasync(file);
}

static void end_run(struct contents *contents, struct cron_run run)
{
	run.started = contents->running_since;
	contents->running_since = 0;
	contents->history.last = run;
	if (run.result == CRON_OK)
		return;
	contents->history.last_failure = run;
	contents->history.failures++;
}

/* The file says that a run is under way, and its launcher is gone. */
static void end_abandoned_run(struct contents *contents)
{
	if (contents->running_since)
		end_run(contents, (struct cron_run){ .result = CRON_INTERRUPTED });
}

struct cron_history cron_file_load(const char *path)
{
	owned_fd file = open(path, O_RDONLY | O_CLOEXEC);
	/* A run may begin or end meanwhile, so it counts as abandoned only if both looks say so. */
	bool was_locked = lock_is_held(file);
	struct contents contents = read_contents(file);

	if (!was_locked && !lock_is_held(file))
		end_abandoned_run(&contents);
	return contents.history;
}

int cron_file_begin(const char *path)
{
	int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct contents contents = read_contents(file);

	lock_take(file);
	end_abandoned_run(&contents);
	contents.running_since = clock_now();
	write_contents(file, &contents);
	return file;
}

void cron_file_end(int *file, enum cron_result result, int exit_status)
{
	if (*file < 0)
		return;

	struct contents contents = read_contents(*file);

	end_run(&contents, (struct cron_run){ 0, clock_now(), result, exit_status });
	write_contents(*file, &contents);
	fd_close(file);
}
