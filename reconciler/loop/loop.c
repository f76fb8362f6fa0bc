#include "loop/loop.h"

#include <signal.h>

#include "base/text.h"
#include "loop/alarm.h"

struct loop {
	sd_event *events;
	struct alarm woken;
	void (*pass)(void *context); /* NULL unless the loop runs */
	void *context;
	struct error troubles[TROUBLE_COUNT];
};

static void on_woken(void *context)
{
	const struct loop *loop = context;

	if (loop->pass)
		loop->pass(loop->context);
}

int loop_new(struct loop **out, struct error *err)
{
	owned(loop) loop = xalloc(sizeof(*loop));
	int code = sd_event_new(&loop->events);
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* A signal that has no handler ends the loop. */
	if (code >= 0)
		code = sd_event_add_signal(loop->events, NULL, SIGTERM, NULL, NULL);
	if (code >= 0)
		code = sd_event_add_signal(loop->events, NULL, SIGINT, NULL, NULL);
	if (code < 0)
		return error_code(err, code, "cannot set up the event loop");
	alarm_init(&loop->woken, loop->events, on_woken, loop);
	*out = take(loop);
	return 0;
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	alarm_release(&loop->woken);
	sd_event_unref(loop->events);
	for (size_t i = 0; i < TROUBLE_COUNT; i++)
		error_release(&loop->troubles[i]);
	free(loop);
}

sd_event *loop_events(const struct loop *loop)
{
	return loop->events;
}

int loop_run(struct loop *loop, void (*pass)(void *context), void *context, struct error *err)
{
	loop->pass = pass;
	loop->context = context;
	loop_wake(loop);

	int code = sd_event_loop(loop->events);

	loop->pass = NULL;
	return code < 0 ? error_code(err, code, "the event loop failed") : 0;
}

void loop_wake(struct loop *loop)
{
	alarm_set(&loop->woken, 0);
}

void loop_set_trouble(struct loop *loop, enum trouble trouble, struct error *err)
{
	struct error *current = &loop->troubles[trouble];

	if (err && !text_equal(err->text, current->text))
		error_print(err, stderr);
	error_release(current);
	if (err) {
		*current = *err;
		*err = (struct error){ 0 };
	}
}

const struct error *loop_trouble(const struct loop *loop, enum trouble trouble)
{
	return loop->troubles[trouble].text ? &loop->troubles[trouble] : NULL;
}
