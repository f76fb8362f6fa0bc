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
