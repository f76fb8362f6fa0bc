#include "forge/client/webhook.h"

#include "forge/client/http.h"

DEFINE_OWNED(http)

int webhook_post(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(strings) headers = { 0 };
	scoped(http_reply) reply = { 0 };
	owned(http) http = NULL;
	const struct http_request request = { .method = "POST",
					      .url = json_get_text(arguments, "url"),
					      .headers = &headers,
					      .body = json_get_text(arguments, "body"),
					      .url_is_secret = true };

	if (!request.url || !request.body)
		return error_set(err, FAULT_USAGE, "a notification needs 'url' and 'body'");
	json_get_strings(arguments, "headers", &headers);
	if (http_open(&http, err) < 0)
		return -1;
	/* Once the status has come, a body that is endless or cut short changes nothing. */
	if (http_send(http, &request, &reply, err) < 0 && reply.status < 200)
		return -1;
	error_release(err);
	*result = json_pack("{sI}", "status", (json_int_t)reply.status);
	return 0;
}
