#include "node/prepare/stack_pause.h"

#include "base/text.h"
#include "node/sandbox/directory.h"

static int begin(struct pause *pause, struct error *err)
{
	struct stack_pause *whole = (struct stack_pause *)pause;

	return freezer_freeze(whole->work->host, whole->work->record, &whole->freezer, err);
}

static int end(struct pause *pause, struct error *err)
{
	struct stack_pause *whole = (struct stack_pause *)pause;
	owned(freezer) freezer = take(whole->freezer);

	return freezer ? freezer_finish(freezer, &whole->paused_ms, err) : 0;
}

struct stack_pause stack_pause_for(struct work *work)
{
	return (struct stack_pause){ { begin, end }, work };
}

struct pause *stack_pause_if_running(struct stack_pause *pause)
{
	return sandbox_is_prepared(pause->work->host, pause->work->record) ? &pause->pause : NULL;
}

char *stack_pause_describe(const struct stack_pause *pause)
{
	return text_format("in %lld ms; the stack was paused for %lld ms",
			   work_elapsed_ms(pause->work), (long long)pause->paused_ms);
}

void stack_pause_release(struct stack_pause *pause)
{
	if (pause->freezer)
		freezer_free(take(pause->freezer));
}
