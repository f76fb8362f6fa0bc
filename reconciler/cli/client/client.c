#include "cli/client/client.h"

#include <string.h>
#include <unistd.h>

#include "audit/history.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/client/curl_connection.h"
#include "cli/client/upgrade_request.h"
#include "ledger/ledger.h"

/* This is a third of the time for which a token is valid. */
enum { RENEW_TOKEN_S = 5 * 60 };

/* One process has one key, and so one token. */
static struct {
	char *text;
	int64_t renew_at;
} token;

static int refusal_to_error(long status, const json_t *refusal, struct error *err)
{
	enum fault kind = status == 400			 ? FAULT_USAGE :
			  status == 401 || status == 403 ? FAULT_DENIED :
			  status == 404			 ? FAULT_MISSING :
							   FAULT_INPUT;
	const char *text = json_get_text(refusal, "error");

	error_set(err, kind, "%s", text ? text : "the reconciler refused");
	err->place = text_copy(json_get_text(refusal, "place"));
	err->hint = text_copy(json_get_text(refusal, "hint"));
	return -1;
}

static int read_answer(const struct transport_reply *answer, json_t **reply, struct error *err)
{
	owned(json) json = NULL;

	if (json_parse(buffer_text(&answer->body), answer->body.size, &json, err) < 0)
		return error_wrap(err, "cannot read the reconciler's answer (HTTP %ld)",
				  answer->status);
	if (answer->status != 200)
		return refusal_to_error(answer->status, json, err);
	if (reply)
		*reply = take(json);
	return 0;
}

static int ask(const struct invocation *cli, const struct transport_request *request,
	       json_t **reply, struct error *err)
{
	scoped(transport_reply) answer = { 0 };

	if (transport_send(cli, request, &answer, err) < 0)
		return -1;
	return read_answer(&answer, reply, err);
}

static int refresh_token(const struct invocation *cli, struct error *err)
{
	if (!cli->api_key || clock_now() < token.renew_at)
		return 0;
	if (!*cli->api_key) {
		error_set(err, FAULT_DENIED, "PADDOCK_API_KEY is set, but empty");
		return error_hint(err, "give it a key from 'paddock key create', or unset it");
	}

	owned(json) body = json_pack("{so}", "key", json_text(cli->api_key));
	owned(char) content = json_canonical(body);
	owned(json) installed = NULL;

	if (ask(cli, &(struct transport_request){ "POST", "/v1/install", content }, &installed,
		err) < 0)
		return -1;
	text_set(&token.text, json_get_text(installed, "token"));
	token.renew_at = clock_now() + RENEW_TOKEN_S;
	return 0;
}

void client_use_token(const char *text)
{
	text_set(&token.text, text);
}

static char *with_query(const char *path, const json_t *query)
{
	scoped(buffer) target = { 0 };
	const char *key = NULL;
	json_t *value = NULL;
	char separator = '?';

	buffer_add_text(&target, path);
	json_object_foreach ((json_t *)query, key, value) {
		if (json_is_null(value))
			continue;

		owned(char) text = json_is_string(value) ?
					   text_url_escape(json_string_value(value)) :
					   text_format("%lld", json_integer_value(value));

		buffer_printf(&target, "%c%s=%s", separator, key, text);
		separator = '&';
	}
	return buffer_take(&target);
}

static void show_progress(const struct invocation *cli, struct progress *progress)
{
	scoped(error) ignored = { 0 };
	owned(json) status = NULL;

	if (refresh_token(cli, &ignored) == 0)
		ask(cli,
		    &(struct transport_request){ "GET", "/v1/stacks", .token = token.text,
						 .has_time_limit = true },
		    &status, &ignored);
	progress_show(progress, status);
}

/* What a request waits for. `stack` is the one in its path, or NULL. */
static struct progress_subject subject_of(const char *path, const char *stack, const json_t *body)
{
	if (text_equal(path, "/v1/stacks"))
		return (struct progress_subject){ .stack = json_get_text(body, "name"),
						  .parent = json_get_text(body, "parent"),
						  .repository = json_get_text(body, "ref") !=
								NULL };
	return (struct progress_subject){
		.stack = stack ? stack : json_get_text(body, "stack"),
		.repository = text_equal(path, "/v1/sync") || text_equal(path, "/v1/plan"),
	};
}

bool client_is_root(const struct invocation *cli)
{
	return geteuid() == 0 && !cli->url && !cli->api_key;
}

static int call_for_stack(const struct invocation *cli, const char *method, const char *path,
			  const char *stack, const json_t *body, json_t **reply, struct error *err)
{
	bool is_get = text_equal(method, "GET");
	owned(char) target = with_query(path, is_get ? body : NULL);
	owned(char) content = is_get ? NULL : body ? json_canonical(body) : text_copy("{}");
	scoped(progress) progress = progress_begin(subject_of(path, stack, body));
	/* `exec` leaves standard error to its program, and nobody may be reading that of `mcp`. */
	bool shows_progress = !is_get && cli->command->reports;

	if (refresh_token(cli, err) < 0)
		return -1;

	const struct transport_request request = { method,
						   target,
						   content,
						   token.text,
						   .progress = shows_progress ? &progress : NULL,
						   .show_progress = show_progress };

	return ask(cli, &request, reply, err);
}

int client_call(const struct invocation *cli, const char *method, const char *path,
		const json_t *body, json_t **reply, struct error *err)
{
	return call_for_stack(cli, method, path, NULL, body, reply, err);
}

/* Refuses what cannot be a stack's name, since the server could read it as more of the path. */
static int check_name(const char *stack, struct error *err)
{
	if (*stack && !stack[strspn(stack, "abcdefghijklmnopqrstuvwxyz0123456789-")])
		return 0;
	return error_set(err, FAULT_MISSING, "there is no stack '%s'", stack);
}

int client_call_stack(const struct invocation *cli, const char *method, const char *stack,
		      const char *below, const json_t *body, json_t **reply, struct error *err)
{
	owned(char) path = text_format("/v1/stacks/%s%s", stack, below);

	if (check_name(stack, err) < 0)
		return -1;
	return call_for_stack(cli, method, path, stack, body, reply, err);
}

int client_operate(const struct invocation *cli, const char *stack, const char *below,
		   const json_t *body, json_t **operation, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call_stack(cli, "POST", stack, below, body, &reply, err) < 0)
		return -1;
	if (!text_equal(json_get_text(reply, "result"), "ok"))
		return error_set(err, FAULT_INPUT, "%s", json_get_text(reply, "summary"));
	if (operation)
		*operation = take(reply);
	return 0;
}

int client_prepare_streams(const struct invocation *cli, struct error *err)
{
	return cli->url && curl_connection_prepare(err) < 0 ? -1 : refresh_token(cli, err);
}

int client_open_stream(const struct invocation *cli, const char *stack, const char *below,
		       const json_t *body, struct carrier *carrier, struct error *err)
{
	owned(char) path = text_format("/v1/stacks/%s%s", stack, below);
	owned(char) content = json_canonical(body);
	const struct transport_request request = { "POST", path, content, token.text };
	scoped(transport_reply) answer = { 0 };

	if (check_name(stack, err) < 0 || transport_connect(cli, carrier, err) < 0 ||
	    upgrade_request(carrier, cli->url, &request, &answer, err) < 0)
		return -1;
	if (answer.status == STATUS_SWITCHING_PROTOCOLS)
		return 0;
	if (read_answer(&answer, NULL, err) < 0)
		return -1;
	error_set(err, FAULT_INPUT, "the reconciler was not asked to upgrade the connection");
	return error_hint(err, "a reverse proxy must pass on the headers Upgrade and Connection, "
			       "as for a WebSocket");
}

static int read_from_trail(const struct invocation *cli, const char *stack, json_t **out,
			   struct error *err)
{
	owned(char) path = ledger_record_path(stack);
	scoped(buffer) text = { 0 };

	if (history_read_file(cli->data_dir, path, &text, err) == 0)
		return json_parse(text.data, text.size, out, err);
	if (err->kind == FAULT_MISSING) {
		error_set(err, FAULT_MISSING, "there is no stack '%s' in '%s'", stack,
			  cli->data_dir);
		error_hint(err,
			   "the reconciler is not running there; start it with 'paddock serve'");
	}
	return -1;
}

int client_record(const struct invocation *cli, const char *stack, struct record **out,
		  struct error *err)
{
	owned(json) json = NULL;

	if (client_call_stack(cli, "GET", stack, "/record", NULL, &json, err) < 0 &&
	    (err->kind != FAULT_TRANSIENT || read_from_trail(cli, stack, &json, err) < 0))
		return -1;
	error_release(err);
	return record_from_json(json, out, err);
}
