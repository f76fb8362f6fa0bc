#include "routes/continuation.h"

#include "base/text.h"
#include "status/awaited.h"

struct continuation {
	struct continued_call call;
	call_step *step;
};

struct continued_call call_continued(const struct call *call)
{
	return (struct continued_call){ call->parts, (char *)call->parameter, call->caller,
					call->reply };
}

int continuation_check(const struct route_parts *parts, const json_t *result,
		       const struct error *failure, struct error *err)
{
	const char *ended = json_get_text(result, "result");

	if (failure) {
		error_set(err, failure->kind, "%s", failure->text);
		return failure->hint ? error_hint(err, "%s", failure->hint) : -1;
	}
	if (parts->stopping)
		return error_set(err, FAULT_TRANSIENT, "the reconciler is stopping");
	if (!ended || text_equal(ended, result_name(RESULT_OK)))
		return 0;
	return error_set(err,
			 text_equal(ended, result_name(RESULT_FAILED)) &&
					 !json_get_flag(result, "passing") ?
				 FAULT_INPUT :
				 FAULT_TRANSIENT,
			 "%s %s: %s", json_get_text(result, "action"), ended,
			 json_get_text(result, "summary"));
}

static void on_answer(void *context, const json_t *result, const struct error *failure)
{
	struct continuation *continuation = context;
	const struct continued_call *call = &continuation->call;
	scoped(error) err = { 0 };

	if (continuation_check(call->parts, result, failure, &err) < 0)
		reply_error(&call->reply, &err);
	else
		continuation->step(call, result);
	free(continuation->call.stack);
	free(continuation);
}

static bool is_abandoned(const void *context)
{
	const struct continuation *continuation = context;

	return reply_is_abandoned(&continuation->call.reply);
}

struct reply continue_with(const struct continued_call *call, call_step *step)
{
	struct continuation *continuation = xalloc(sizeof(*continuation));

	*continuation = (struct continuation){ *call, step };
	continuation->call.stack = text_copy(call->stack);
	return (struct reply){ on_answer, is_abandoned, continuation };
}

void answer_when_settled(const struct continued_call *call, const json_t *result UNUSED)
{
	status_await_sync(&call->parts->status, call->parts->waiters,
			  &(struct sync_options){ .stack = call->stack }, call->reply);
}
