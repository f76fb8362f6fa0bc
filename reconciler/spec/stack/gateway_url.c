#include "spec/stack/gateway_url.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "spec/stack/egress.h"

enum { URL_LENGTH_MAX = 1024 };

static const char *after_scheme(const char *url)
{
	return text_after(url, "https://") ? text_after(url, "https://") :
					     text_after(url, "http://");
}

/* Gives the host and the port, which may be the scheme's, as `egress` spells them. */
static int read_destination(const char *url, char **destination, struct error *err)
{
	const char *start = after_scheme(url);
	owned(char) written = text_slice(start, strcspn(start, "/"));
	bool has_port = strchr(written, ':') && !text_ends_with(written, "]");

	*destination = has_port ? text_copy(written) :
				  text_format("%s:%d", written,
					      text_after(url, "https://") ? 443 : 80);
	if (strchr(written, '*') || type_egress.refine(destination, err) < 0)
		return error_set(err, FAULT_INPUT, "it has no valid host and port");
	return 0;
}

static bool is_plain_path(const char *path)
{
	for (const char *at = path; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("/-._~:@+=,%", *at))
			return false;
	return !strstr(path, "/..") && !strstr(path, "//");
}

int gateway_url_refine(char **url, struct error *err)
{
	const char *rest = after_scheme(*url);
	owned(char) destination = NULL;

	if (!rest)
		return error_set(err, FAULT_INPUT, "it must start with https:// or http://");
	if (strlen(*url) > URL_LENGTH_MAX)
		return error_set(err, FAULT_INPUT, "it passes the limit of %d bytes",
				 URL_LENGTH_MAX);
	if (strpbrk(rest, "?#") || rest[strcspn(rest, "@/")] == '@') {
		error_set(err, FAULT_INPUT, "it cannot have a login, a query or a fragment");
		return error_hint(err,
				  "a key goes into 'secret', which the gateway sends as 'header'");
	}
	if (read_destination(*url, &destination, err) < 0)
		return -1;
	if (!is_plain_path(strchrnul(rest, '/')))
		return error_set(err, FAULT_INPUT,
				 "its path has '..', '//' or a character that needs escaping");
	if (text_ends_with(*url, "/"))
		text_move(url, text_slice(*url, strlen(*url) - 1));
	return 0;
}

char *gateway_url_destination(const char *url)
{
	scoped(error) ignored = { 0 };
	char *destination = NULL;

	read_destination(url, &destination, &ignored);
	return destination;
}
