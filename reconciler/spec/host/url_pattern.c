#include "spec/host/url_pattern.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/fields/forms.h"

#define STACK "{stack}"
#define SERVICE "{service}"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-"

enum { DNS_LABEL_MAX = 63, DNS_NAME_MAX = 253 };

static char *substitute(const char *pattern, const char *stack, const char *service)
{
	scoped(buffer) url = { 0 };

	while (*pattern) {
		const char *after_stack = text_after(pattern, STACK);
		const char *after_service = text_after(pattern, SERVICE);

		if (after_stack || after_service) {
			buffer_add_text(&url, after_stack ? stack : service);
			pattern = after_stack ? after_stack : after_service;
		} else {
			buffer_add(&url, pattern++, 1);
		}
	}
	return buffer_take(&url);
}

static const char *after_scheme(const char *url)
{
	const char *rest = text_after(url, "https://");

	return rest ? rest : text_after(url, "http://");
}

static bool has_valid_name(const char *url)
{
	const char *name = after_scheme(url);
	size_t length = strspn(name, HOST_CHARACTERS);

	for (size_t at = 0, label = 0; at <= length; at += label + 1) {
		label = strcspn(name + at, ".:/");
		if (label == 0 || label > DNS_LABEL_MAX)
			return false;
	}
	return length <= DNS_NAME_MAX;
}

/* What follows the name: a port and a path, either or neither. */
static bool has_valid_tail(const char *url)
{
	const char *tail = after_scheme(url) + strspn(after_scheme(url), HOST_CHARACTERS);
	const char *path = strchrnul(tail, '/');
	owned(char) port = text_slice(tail, (size_t)(path - tail));
	uint64_t number = 0;

	if (*port && (*port != ':' || !text_to_number(port + 1, UINT16_MAX, &number) || !number))
		return false;
	return !path[strspn(path, HOST_CHARACTERS "/_~")];
}

/* Why the pattern is invalid, or NULL. */
static const char *fault_of(const char *pattern)
{
	owned(char) sample = substitute(pattern, "a", "a");

	if (!after_scheme(pattern))
		return "it must start with http:// or https://";
	if (strpbrk(sample, "{}"))
		return "only " SERVICE " and " STACK " can stand in braces";
	if (!strstr(pattern, SERVICE) || !strstr(pattern, STACK))
		return "it needs both " SERVICE " and " STACK ", or services would share a URL";
	if (!has_valid_tail(sample) || !has_valid_name(sample))
		return "it must be a host name, with at most a port and a plain path";
	return NULL;
}

/* The text is not quoted back: a URL may hold a password. */
static int refine_pattern(char **pattern, struct error *err)
{
	const char *fault = fault_of(*pattern);

	if (fault) {
		error_set(err, FAULT_INPUT, "%s", fault);
		return error_hint(err, "for example \"" URL_PATTERN_EXAMPLE "\"");
	}
	while (text_ends_with(*pattern, "/"))
		*strrchr(*pattern, '/') = '\0';
	return 0;
}

const struct type type_url_pattern = { &form_text, .refine = refine_pattern };

char *url_expand(const char *pattern, const char *stack, const char *service)
{
	owned(char) url = substitute(pattern, stack, service);

	return after_scheme(url) && has_valid_name(url) ? take(url) : NULL;
}

char *url_host_name(const char *url)
{
	const char *rest = url ? after_scheme(url) : NULL;
	char *name = rest ? text_slice(rest, strspn(rest, HOST_CHARACTERS)) : NULL;

	text_lower(name);
	return name;
}

unsigned url_port(const char *url)
{
	const char *tail = after_scheme(url) + strcspn(after_scheme(url), ":/");

	return *tail == ':' ? (unsigned)strtoul(tail + 1, NULL, 10) : 0;
}

/* No name of a stack or a port has a dot, or two dashes in a row. */
bool url_pattern_is_ambiguous(const char *pattern)
{
	for (const char *end = strchr(pattern, '}'); end; end = strchr(end + 1, '}')) {
		size_t length = strcspn(end, "{");

		if (end[length] && !memchr(end, '.', length) && !memmem(end, length, "--", 2))
			return true;
	}
	return false;
}

char *url_pattern_wildcard(const char *pattern)
{
	const char *dot = strchr(pattern, '.');
	owned(char) url = dot && !strchr(dot, '{') ? text_format("https://%s", dot + 1) : NULL;
	owned(char) parent = url_host_name(url);

	return parent ? text_format("*.%s", parent) : NULL;
}
