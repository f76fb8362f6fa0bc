#include "loop/reply.h"

void reply_result(const struct reply *reply, json_t *result)
{
	if (reply->send)
		reply->send(reply->context, result, NULL);
	json_decref(result);
}

void reply_error(const struct reply *reply, const struct error *err)
{
	if (reply->send)
		reply->send(reply->context, NULL, err);
}

void reply_stopping(const struct reply *reply)
{
	reply_error(reply, &(struct error){ .text = "the reconciler is stopping" });
}

bool reply_is_abandoned(const struct reply *reply)
{
	return reply->is_abandoned && reply->is_abandoned(reply->context);
}

int reply_require_wanted(const struct reply *reply, struct error *err)
{
	if (reply_is_abandoned(reply))
		return error_set(err, FAULT_TRANSIENT, "the request was withdrawn");
	return 0;
}
