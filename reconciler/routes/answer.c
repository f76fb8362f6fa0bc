#include "routes/answer.h"

#include <string.h>

enum http_status http_status_of_fault(enum fault kind)
{
	static const enum http_status statuses[] = {
		[FAULT_TRANSIENT] = STATUS_UNAVAILABLE, [FAULT_INPUT] = STATUS_CONFLICT,
		[FAULT_MISSING] = STATUS_NOT_FOUND,	[FAULT_DENIED] = STATUS_FORBIDDEN,
		[FAULT_USAGE] = STATUS_BAD_REQUEST,
	};

	return statuses[kind];
}

static void send_text(struct answer_target target, enum http_status status, const char *type,
		      const char *text)
{
	json_t *fields = json_pack("{si ss sI}", "status", status, "type", type, "body_max",
				   (json_int_t)target.body_max);

	channel_send(target.channel,
		     (struct api_message){
			     MESSAGE_ANSWER, target.id, fields, { (char *)text, strlen(text) } });
}

void answer_send_result(struct answer_target target, const json_t *result)
{
	owned(char) text = json_is_string(result) ? NULL : json_pretty(result);

	if (text)
		send_text(target, STATUS_OK, "application/json", text);
	else
		send_text(target, STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
			  json_string_value(result));
}

void answer_send_refusal(struct answer_target target, enum http_status status,
			 const struct error *err)
{
	owned(char) refusal = api_format_refusal(err->text, err->place, err->hint);

	send_text(target, status, "application/json", refusal);
}
