#include "cli/client/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "model/record.h"

#define WIPE_LINE "\r\033[K"

enum {
	BRIEF_MS = 2000,
	PAUSE_MIN_MS = 250,
	PAUSE_MAX_MS = 5000,
	/* A status of many stacks is slow, so the pause is this multiple of its time. */
	PAUSE_FACTOR = 10,
};

struct progress progress_begin(struct progress_subject subject)
{
	bool on_terminal = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
	int64_t now_ms = clock_monotonic_ms();

	return (struct progress){ .subject = subject,
				  .on_terminal = on_terminal,
				  .began_ms = now_ms,
				  .due_ms = now_ms + (on_terminal ? PAUSE_MIN_MS : BRIEF_MS) };
}

bool progress_is_due(const struct progress *progress)
{
	return clock_left_ms(progress->due_ms) == 0;
}

static bool is_stack_or_slice(const char *name, const char *stack)
{
	const char *rest = stack ? text_after(name, stack) : NULL;
	uint64_t slice = 0;

	return rest && (!*rest || (*rest == '-' && text_to_number(rest + 1, UINT16_MAX, &slice)));
}

static bool is_waited_for(const struct progress_subject *subject, const json_t *stack)
{
	const char *name = json_get_text(stack, "name");

	if (subject->parent && text_equal(name, subject->parent))
		return true;
	if (subject->stack)
		return is_stack_or_slice(name, subject->stack);
	return !subject->parent || text_equal(json_get_text(stack, "parent"), subject->parent);
}

/* What keeps a stack of a status from settling, or NULL. */
static const char *cause_of(const struct progress_subject *subject, const json_t *stack)
{
	const char *activity = json_get_text(stack, "activity");
	const char *phase = json_get_text(stack, "phase");

	if (activity) {
		const char *awaited = text_after(activity, "waiting for ");

		return awaited ? awaited : activity;
	}
	if (text_equal(phase, phase_name(PHASE_PROVISIONING)) ||
	    (subject->room && text_equal(phase, phase_name(PHASE_WAITING))))
		return json_get_text(stack, "reason");
	return NULL;
}

/* Adds a cause for each busy stack that is waited for. Returns whether any other is busy. */
static bool find_busy_stacks(const struct progress_subject *subject, const json_t *status,
			     struct pairs *causes)
{
	const json_t *stacks = json_object_get(status, "stacks");
	bool others = false;

	json_each (stack, stacks) {
		const char *name = json_get_text(stack, "name"), *cause = cause_of(subject, stack);

		if (cause && is_waited_for(subject, stack))
			pairs_setf(causes, name, "stack %s: %s", name, cause);
		else if (cause)
			others = true;
	}
	return others;
}

/* The cause of a wait while none of the stacks that it is for is busy. */
static char *describe_idle(const struct progress_subject *subject, const json_t *status,
			   bool others_are_busy)
{
	const char *repository = json_get_text(status, "repo");

	if (!status)
		return text_copy("the reconciler, which does not answer");
	if (subject->repository)
		return text_format("a fetch from or a push to %s%s",
				   repository ? repository : "the repository",
				   others_are_busy ? ", or for work on other stacks" : "");
	return text_copy(others_are_busy ? "work on other stacks" : "the reconciler");
}

static void rewrite_line(const struct progress *progress, const struct pairs *causes)
{
	static const char spinner[] = "-\\|/";
	scoped(buffer) text = { 0 };
	struct winsize size = { 0 };

	buffer_printf(&text, "%c %llds waiting for", spinner[progress->polls % 4],
		      (long long)(clock_monotonic_ms() - progress->began_ms) / 1000);
	list_each (cause, causes)
		buffer_printf(&text, "%s %s", cause == causes->items ? "" : ";", cause->value);
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
		size.ws_col = 80;

	owned(char) line = text_one_line(text.data);

	fprintf(stderr, WIPE_LINE "%.*s", size.ws_col - 1, line);
}

static void print_changes(struct progress *progress, const struct pairs *causes)
{
	list_each (cause, causes)
		if (!text_equal(pairs_get(&progress->shown_causes, cause->key), cause->value))
			log_info("waiting for %s", cause->value);
	pairs_release(&progress->shown_causes);
	pairs_extend(&progress->shown_causes, causes);
}

void progress_show(struct progress *progress, const json_t *status)
{
	int64_t now_ms = clock_monotonic_ms();
	int64_t pause_ms = (now_ms - progress->due_ms) * PAUSE_FACTOR;
	scoped(pairs) causes = { 0 };
	bool others_are_busy = find_busy_stacks(&progress->subject, status, &causes);
	bool busy = causes.count > 0;

	if (!busy) {
		owned(char) idle = describe_idle(&progress->subject, status, others_are_busy);

		pairs_set(&causes, "", idle);
	}
	if (progress->on_terminal)
		rewrite_line(progress, &causes);
	else if (busy || !progress->was_busy) /* no line for the short gap between two actions */
		print_changes(progress, &causes);
	progress->polls++;
	progress->was_busy = busy;
	progress->due_ms = now_ms + MIN(MAX(pause_ms, PAUSE_MIN_MS), PAUSE_MAX_MS);
}

void progress_release(struct progress *progress)
{
	if (progress->on_terminal && progress->polls > 0)
		fputs(WIPE_LINE, stderr);
	pairs_release(&progress->shown_causes);
	progress->polls = 0;
}
