#include "cli/mcp/http_rules.h"

#include <string.h>

#include "base/base64.h"
#include "base/text.h"
#include "cli/mcp/calls.h"
#include "cli/mcp/revision.h"

static bool is_loopback(const char *host)
{
	static const char *const names[] = { "localhost", "127.0.0.1", "[::1]" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *rest = text_after(host, names[i]);

		if (rest && (!*rest || *rest == ':'))
			return true;
	}
	return false;
}

/*
 * A page can have its own name resolve to this host, and its origin then agrees with the header
 * Host. That is impossible with a certificate, and with a name of the loopback address.
 */
bool http_origin_is_allowed(const json_t *headers)
{
	const char *origin = json_get_text(headers, "origin");
	const char *host = json_get_text(headers, "host");

	if (!origin)
		return true;
	return host && (text_equal(text_after(origin, "https://"), host) ||
			(text_equal(text_after(origin, "http://"), host) && is_loopback(host)));
}

/* A value that a header cannot hold is written as =?base64?TEXT?=. */
static bool header_says(const char *header, const char *value)
{
	const char *encoded = header ? text_after(header, "=?base64?") : NULL;

	if (!encoded || !text_ends_with(encoded, "?="))
		return text_equal(header, value);

	owned(char) digits = text_slice(encoded, strlen(encoded) - strlen("?="));
	scoped(buffer) decoded = { 0 };

	return base64_decode(digits, &decoded) && text_equal(buffer_text(&decoded), value);
}

/* A proxy may decide by these headers, so they must repeat the body. Gives one that does not. */
static const char *find_mismatch(const json_t *headers, const json_t *request)
{
	const char *method = json_get_text(request, "method");
	const char *tool = json_get_text(json_object_get(request, "params"), "name");

	if (!text_equal(json_get_text(headers, "mcp-protocol-version"), revision_named_in(request)))
		return "MCP-Protocol-Version";
	if (!text_equal(json_get_text(headers, "mcp-method"), method))
		return "Mcp-Method";
	if (text_equal(method, "tools/call") &&
	    !header_says(json_get_text(headers, "mcp-name"), tool))
		return "Mcp-Name";
	return NULL;
}

json_t *http_check_headers(const json_t *headers, const json_t *message)
{
	const char *revision = json_get_text(headers, "mcp-protocol-version");
	const json_t *id = json_object_get(message, "id");

	if (!id || (!revision_named_in(message) && (!revision || revision_has_handshake(revision))))
		return NULL;
	if (!revision_named_in(message) && !text_equal(revision, REVISION_STATELESS))
		return revision_refuse(id, revision);
	if (!revision_named_in(message))
		return rpc_error(id, RPC_INVALID_PARAMS,
				 "in this revision, each request names its revision in _meta");

	const char *mismatch = find_mismatch(headers, message);

	if (!mismatch)
		return NULL;

	owned(char) text = text_format("the header %s is missing, or differs from the body",
				       mismatch);

	return rpc_error(id, RPC_HEADER_MISMATCH, text);
}

bool http_accepts_events(const json_t *headers)
{
	const char *accepted = json_get_text(headers, "accept");

	return accepted && strcasestr(accepted, "text/event-stream");
}

int64_t http_answer_within_s(const json_t *headers)
{
	const char *preferences = json_get_text(headers, "prefer");
	scoped(strings) words = { 0 };
	uint64_t seconds = 0;

	strings_split(&words, preferences ? preferences : "", ",; ");
	list_each (word, &words) {
		const char *digits = text_after(*word, "wait=");

		if (digits && text_to_number(digits, INT64_MAX, &seconds) && seconds > 0)
			return (int64_t)MIN(seconds, ANSWER_WITHIN_MAX_S);
	}
	return 0;
}
