#include "helpers/gateway/upstream.h"

#include <string.h>

#include "base/text.h"
#include "helpers/gateway/dial.h"
#include "helpers/gateway/fields.h"
#include "helpers/gateway/mask.h"

enum { CONNECT_TIMEOUT_S = 30, FIRST_FINAL_STATUS = 200, LAST_STATUS = 599 };

struct upstream {
	const struct gateway_route *route;
	CURLM *multi;
	CURL *easy;
	struct curl_slist *fields;
	char curl_error[CURL_ERROR_SIZE];
	struct error failure; /* why a callback has ended the transfer */
	struct error refusal; /* why the last address was passed over */
	bool moved;	      /* a callback has given or taken bytes */

	struct buffer unsent;
	bool body_ended, paused;

	struct mask mask;
	struct buffer raw_head;
	struct upstream_reply reply;
};

static curl_socket_t on_address(void *context, curlsocktype purpose UNUSED,
				struct curl_sockaddr *to)
{
	struct upstream *upstream = context;

	error_release(&upstream->refusal);

	int fd = dial_socket(upstream->route, to, &upstream->refusal);

	return fd < 0 ? CURL_SOCKET_BAD : fd;
}

static size_t on_body_wanted(char *into, size_t one UNUSED, size_t room, void *context)
{
	struct upstream *upstream = context;
	size_t size = MIN(room, upstream->unsent.size);

	if (size == 0) {
		upstream->paused = !upstream->body_ended;
		return upstream->paused ? CURL_READFUNC_PAUSE : 0;
	}
	memcpy(into, upstream->unsent.data, size);
	buffer_consume(&upstream->unsent, size);
	upstream->moved = true;
	return size;
}

/* An informational head, such as "100 Continue", is dropped. */
static int finish_head(struct upstream *upstream, struct error *err)
{
	struct upstream_reply *reply = &upstream->reply;
	scoped(buffer) raw = upstream->raw_head;
	long status = 0;

	upstream->raw_head = (struct buffer){ 0 };
	curl_easy_getinfo(upstream->easy, CURLINFO_RESPONSE_CODE, &status);
	if (status < FIRST_FINAL_STATUS)
		return 0;
	/* The checks read the head as it came, since a very short secret could mask their words. */
	if (status > LAST_STATUS || !head_parse(raw.data, raw.size, &reply->head))
		return error_set(err, FAULT_INPUT, "the head of the server's reply is malformed");
	if (fields_check_reply(&reply->head, err) < 0)
		return -1;
	if (fields_body_length(&reply->head, &reply->body_length, err) < 0)
		return error_wrap(err, "the server's reply is malformed");
	list_each (field, &reply->head.fields) {
		mask_apply(&upstream->mask, field->name, strlen(field->name));
		mask_apply(&upstream->mask, field->value, strlen(field->value));
	}
	reply->status = (unsigned)status;
	upstream->moved = true;
	return 0;
}

/* What comes after the final head is a trailer, and is dropped. */
static size_t on_head_line(char *line, size_t one UNUSED, size_t size, void *context)
{
	struct upstream *upstream = context;
	struct buffer *raw = &upstream->raw_head;

	if (upstream->reply.status)
		return size;
	buffer_add(raw, line, size);
	if (raw->size > HEAD_MAX) {
		error_set(&upstream->failure, FAULT_INPUT,
			  "the head of the server's reply is larger than %d bytes", HEAD_MAX);
		return 0;
	}
	if (head_size(raw->data, raw->size) > 0 && finish_head(upstream, &upstream->failure) < 0)
		return 0;
	return size;
}

static size_t on_body(char *bytes, size_t one UNUSED, size_t size, void *context)
{
	struct upstream *upstream = context;

	if (!upstream->reply.status) {
		error_set(&upstream->failure, FAULT_INPUT, "the server has switched protocols");
		return 0;
	}
	mask_feed(&upstream->mask, bytes, size, &upstream->reply.body);
	upstream->moved = true;
	return size;
}

/* libcurl verifies certificates, and follows no redirect, unless it is told otherwise. */
static void set_connection(struct upstream *upstream, const char *rest)
{
	CURL *easy = upstream->easy;
	owned(char) url = text_format("%s%s", upstream->route->url, rest);

	curl_easy_setopt(easy, CURLOPT_URL, url);
	curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(easy, CURLOPT_PROXY, "");
	curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
	curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, upstream->curl_error);
	curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_address);
	curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, upstream);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_head_line);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, upstream);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, upstream);
}

static void set_request(struct upstream *upstream, const struct upstream_request *request)
{
	CURL *easy = upstream->easy;
	scoped(strings) lines = { 0 };

	fields_for_server(request->head, request->route, &lines);
	list_each (line, &lines)
		if (!(upstream->fields = curl_slist_append(upstream->fields, *line)))
			out_of_memory();
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, upstream->fields);
	curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_body_wanted);
	curl_easy_setopt(easy, CURLOPT_READDATA, upstream);
	if (text_equal(request->method, "HEAD")) {
		curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
	} else if (request->body_length != BODY_NONE) {
		curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
		/* -1, which BODY_CHUNKED is, has libcurl send chunks. */
		curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_length);
	}
}

struct upstream *upstream_start(const struct upstream_request *request)
{
	struct upstream *upstream = xalloc(sizeof(*upstream));

	upstream->route = request->route;
	upstream->multi = curl_multi_init();
	upstream->easy = curl_easy_init();
	if (!upstream->multi || !upstream->easy)
		out_of_memory();
	mask_init(&upstream->mask, request->route->secret);
	set_connection(upstream, request->rest);
	set_request(upstream, request);
	if (curl_multi_add_handle(upstream->multi, upstream->easy) != CURLM_OK)
		out_of_memory();
	return upstream;
}

void upstream_free(struct upstream *upstream)
{
	if (!upstream)
		return;
	curl_multi_remove_handle(upstream->multi, upstream->easy);
	curl_easy_cleanup(upstream->easy);
	curl_multi_cleanup(upstream->multi);
	curl_slist_free_all(upstream->fields);
	error_release(&upstream->failure);
	error_release(&upstream->refusal);
	buffer_release(&upstream->unsent);
	mask_release(&upstream->mask);
	buffer_release(&upstream->raw_head);
	head_release(&upstream->reply.head);
	buffer_release(&upstream->reply.body);
	free(upstream);
}

struct upstream_reply *upstream_reply(struct upstream *upstream)
{
	return &upstream->reply;
}

static void resume(struct upstream *upstream)
{
	if (!upstream->paused || upstream->reply.complete)
		return;
	upstream->paused = false;
	curl_easy_pause(upstream->easy, CURLPAUSE_CONT);
}

void upstream_send(struct upstream *upstream, const char *bytes, size_t size)
{
	/* A server may answer before it has read the request, and the rest is then dropped. */
	if (upstream->reply.complete)
		return;
	buffer_add(&upstream->unsent, bytes, size);
	resume(upstream);
}

void upstream_end_body(struct upstream *upstream)
{
	upstream->body_ended = true;
	resume(upstream);
}

bool upstream_is_sending(const struct upstream *upstream)
{
	return upstream->unsent.size > 0 && !upstream->reply.complete;
}

/* libcurl's own description of an error can quote the server, and so the secret. */
static int finish(struct upstream *upstream, CURLcode result, struct error *err)
{
	char *detail = upstream->curl_error;

	if (upstream->failure.text)
		return error_set(err, FAULT_INPUT, "%s", upstream->failure.text);
	if (result == CURLE_COULDNT_CONNECT && upstream->refusal.text)
		return error_set(err, upstream->refusal.kind, "%s", upstream->refusal.text);
	if (result != CURLE_OK) {
		mask_apply(&upstream->mask, detail, strlen(detail));
		return error_set(err, FAULT_TRANSIENT, "%s",
				 *detail ? detail : curl_easy_strerror(result));
	}
	if (!upstream->reply.status)
		return error_set(err, FAULT_INPUT, "the server sent no final reply");
	mask_finish(&upstream->mask, &upstream->reply.body);
	upstream->reply.complete = true;
	return 0;
}

int upstream_advance(struct upstream *upstream, int wait_ms, struct error *err)
{
	int count = 0;

	upstream->moved = false;

	CURLMcode code = curl_multi_perform(upstream->multi, &count);
	const CURLMsg *end = curl_multi_info_read(upstream->multi, &count);

	if (end)
		return finish(upstream, end->data.result, err);
	if (code == CURLM_OK && !upstream->moved)
		code = curl_multi_poll(upstream->multi, NULL, 0, wait_ms, NULL);
	if (code != CURLM_OK)
		return error_set(err, FAULT_TRANSIENT, "%s", curl_multi_strerror(code));
	return 0;
}
