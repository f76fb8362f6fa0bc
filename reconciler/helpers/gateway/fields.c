#include "helpers/gateway/fields.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

/* These belong to one connection, and each side sets its own. */
static const char *const hop_by_hop[] = {
	"connection",	       "content-length",   "keep-alive", "proxy-authenticate",
	"proxy-authorization", "proxy-connection", "te",	 "trailer",
	"transfer-encoding",   "upgrade",
};

static const char *const not_for_server[] = {
	"host",
	"expect",
	/* With these, an echo of the secret could come back compressed, or in parts. */
	"accept-charset",
	"accept-encoding",
	"if-range",
	"range",
	/* Some servers let these replace the request's host, path or method. */
	"forwarded",
	"x-forwarded-host",
	"x-http-method",
	"x-http-method-override",
	"x-method-override",
	"x-original-url",
	"x-rewrite-url",
};

/* Many servers make no difference between '_' and '-' in a name. The caller frees it. */
static char *fold(const char *name)
{
	char *folded = text_copy(name);

	for (char *at = folded; *at; at++)
		*at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
	return folded;
}

bool fields_is_end_to_end(const struct head *head, const char *name)
{
	owned(char) folded = fold(name);
	scoped(strings) listed = { 0 };

	list_each (field, &head->fields)
		if (strcasecmp(field->name, "Connection") == 0)
			strings_split(&listed, field->value, ", \t");
	list_each (other, &listed)
		if (strcasecmp(*other, name) == 0)
			return false;
	return text_index(folded, hop_by_hop, ARRAY_SIZE(hop_by_hop)) < 0;
}

int fields_body_length(const struct head *head, int64_t *length, struct error *err)
{
	const char *digits = NULL, *coding = NULL;
	size_t count = head_find(head, "Content-Length", &digits) +
		       head_find(head, "Transfer-Encoding", &coding);
	uint64_t number = 0;

	if (count > 1 || (coding && strcasecmp(coding, "chunked") != 0) ||
	    (digits && !text_to_number(digits, INT64_MAX, &number)))
		return error_set(err, FAULT_INPUT,
				 "a body needs either one Content-Length or plain chunks");
	*length = digits ? (int64_t)number : coding ? BODY_CHUNKED : BODY_NONE;
	return 0;
}

void fields_for_server(const struct head *request, const struct gateway_route *route,
		       struct strings *lines)
{
	owned(char) secret_name = fold(route->header);

	list_each (field, &request->fields) {
		owned(char) name = fold(field->name);

		if (!fields_is_end_to_end(request, field->name) || text_equal(name, secret_name) ||
		    text_index(name, not_for_server, ARRAY_SIZE(not_for_server)) >= 0)
			continue;
		/* For libcurl, "NAME;" is an empty field, and "NAME:" leaves one of its own out. */
		strings_addf(lines, "%s%s%s", field->name, *field->value ? ": " : ";",
			     field->value);
	}
	strings_add_many(lines, "Accept-Encoding: identity", "Expect:");
	strings_addf(lines, "%s: %s%s", route->header, route->prefix, route->secret);
}

int fields_check_reply(const struct head *reply, struct error *err)
{
	list_each (field, &reply->fields)
		if (strcasecmp(field->name, "Content-Encoding") == 0 && *field->value &&
		    strcasecmp(field->value, "identity") != 0)
			return error_set(err, FAULT_INPUT,
					 "the server compressed its reply although it was asked "
					 "not to, so the secret could not be masked");
	return 0;
}
