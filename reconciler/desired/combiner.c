#include "desired/combiner.h"

/* After one push, hundreds of replies may come in. Each must not cost the loop a whole pass. */
enum { CATCH_UP_MS = 100 };

static void combine(void *context)
{
	struct combiner *combiner = context;

	desired_free(combiner->desired);
	combiner->desired = desired_copy(combiner->main->declared);
	reviews_add_to(combiner->reviews, combiner->desired);
	decisions_add_to(combiner->decisions, combiner->desired);
	combiner->behind = false;
	combiner->complete = combiner_is_current(combiner);
	alarm_clear(&combiner->catch_up);
	loop_wake(combiner->context->loop);
}

void combiner_update(struct combiner *combiner)
{
	reviews_update(combiner->reviews, combiner->main);
	decisions_update(combiner->decisions, combiner->main);
	combine(combiner);
}

void combiner_set_main(struct combiner *combiner, struct reading *main)
{
	owned(reading) before = combiner->main;

	combiner->main = reading_ref(main);
	combiner_update(combiner);
}

bool combiner_is_current(const struct combiner *combiner)
{
	return !combiner->main || (reviews_are_current(combiner->reviews) &&
				   decisions_are_current(combiner->decisions));
}

int combiner_require_main(const struct combiner *combiner, struct error *err)
{
	if (combiner->main)
		return 0;
	error_set(err, FAULT_TRANSIENT, "the repository has not been read yet");
	return error_hint(err, "'paddock sync' waits for that, or says what is wrong");
}

/* A copy's desired state is read only once it is complete, so it is not made in between. */
static void advance_copy(struct combiner *copy)
{
	/* Requests may have been added or moved, and only the loop's combiner is told of that. */
	decisions_update(copy->decisions, copy->main);
	if (!combiner_is_current(copy))
		return;
	combine(copy);
	copy->completed(copy->completed_context);
}

static void on_changed(void *context)
{
	struct combiner *combiner = context;

	if (combiner->completed) {
		advance_copy(combiner);
	} else if (!combiner->complete && combiner_is_current(combiner)) {
		/* Only the reply that completes the desired state is worth a pass of its own. */
		combine(combiner);
	} else if (!combiner->behind) {
		alarm_set(&combiner->catch_up, CATCH_UP_MS);
		combiner->behind = true;
	}
}

struct combiner *combiner_new(const struct tracker_context *context)
{
	struct combiner *combiner = xalloc(sizeof(*combiner));

	combiner->context = context;
	combiner->reviews = reviews_new(context, on_changed, combiner);
	combiner->decisions = decisions_new(context, on_changed, combiner);
	alarm_init(&combiner->catch_up, loop_events(context->loop), combine, combiner);
	return combiner;
}

struct combiner *combiner_copy(const struct combiner *other, void (*completed)(void *context),
			       void *context)
{
	struct combiner *combiner = combiner_new(other->context);

	combiner->completed = completed;
	combiner->completed_context = context;
	reviews_copy_from(combiner->reviews, other->reviews);
	decisions_copy_from(combiner->decisions, other->decisions);
	return combiner;
}

void combiner_free(struct combiner *combiner)
{
	if (!combiner)
		return;
	alarm_release(&combiner->catch_up);
	reviews_free(combiner->reviews);
	decisions_free(combiner->decisions);
	desired_free(combiner->desired);
	reading_free(combiner->main);
	free(combiner);
}
