#include "desired/composer.h"

/* After one push, hundreds of replies may come in. Each must not cost the loop a whole pass. */
enum { CATCH_UP_MS = 100 };

static void compose(void *context)
{
	struct composer *composer = context;

	desired_free(composer->desired);
	composer->desired = desired_copy(composer->main->declared);
	reviews_add_to(composer->reviews, composer->desired);
	decisions_add_to(composer->decisions, composer->desired);
	composer->behind = false;
	composer->complete = composer_is_current(composer);
	alarm_clear(&composer->catch_up);
	loop_wake(composer->context->loop);
}

void composer_update(struct composer *composer)
{
	reviews_update(composer->reviews, composer->main);
	decisions_update(composer->decisions, composer->main);
	compose(composer);
}

void composer_set_main(struct composer *composer, struct reading *main)
{
	owned(reading) before = composer->main;

	composer->main = reading_ref(main);
	composer_update(composer);
}

bool composer_is_current(const struct composer *composer)
{
	return !composer->main || (reviews_are_current(composer->reviews) &&
				   decisions_are_current(composer->decisions));
}

int composer_require_main(const struct composer *composer, struct error *err)
{
	if (composer->main)
		return 0;
	error_set(err, FAULT_PASSING, "the repository has not been read yet");
	return error_hint(err, "'paddock sync' waits for that, or says what is wrong");
}

static void on_changed(void *context)
{
	struct composer *composer = context;

	/* Only the reply that completes the desired state is worth a pass of its own. */
	if (composer->complete || !composer_is_current(composer)) {
		if (!composer->behind)
			alarm_set(&composer->catch_up, CATCH_UP_MS);
		composer->behind = true;
		return;
	}
	compose(composer);
	if (composer->completed)
		composer->completed(composer->completed_context);
}

struct composer *composer_new(const struct tracker_context *context)
{
	struct composer *composer = xalloc(sizeof(*composer));

	composer->context = context;
	composer->reviews = reviews_new(context, on_changed, composer);
	composer->decisions = decisions_new(context, on_changed, composer);
	alarm_init(&composer->catch_up, loop_events(context->loop), compose, composer);
	return composer;
}

struct composer *composer_copy(const struct composer *other, void (*completed)(void *context),
			       void *context)
{
	struct composer *composer = composer_new(other->context);

	composer->completed = completed;
	composer->completed_context = context;
	reviews_copy_from(composer->reviews, other->reviews);
	decisions_copy_from(composer->decisions, other->decisions);
	return composer;
}

void composer_free(struct composer *composer)
{
	if (!composer)
		return;
	alarm_release(&composer->catch_up);
	reviews_free(composer->reviews);
	decisions_free(composer->decisions);
	desired_free(composer->desired);
	reading_free(composer->main);
	free(composer);
}
