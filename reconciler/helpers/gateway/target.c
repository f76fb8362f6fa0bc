#include "helpers/gateway/target.h"

#include <ctype.h>
#include <curl/curl.h>
#include <string.h>

#include "base/text.h"

/* Each server on a request's way may decode its path once more. */
enum { DECODINGS_MAX = 4, NAME_LENGTH_MAX = 40 };

static bool is_escaped_properly(const char *text)
{
	for (const char *at = text; *at; at++) {
		if (*at <= ' ' || *at > '~' || *at == '#')
			return false;
		if (*at == '%' &&
		    !(isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])))
			return false;
	}
	return true;
}

/* A lenient decoder turns malformed UTF-8 such as C0 AE into a dot. */
static bool is_plain_text(const char *text)
{
	for (const char *at = text; *at; at += text_character_length(at))
		if (text_character_length(at) == 0 || iscntrl((unsigned char)*at))
			return false;
	return true;
}

/* Some servers take a backslash for a slash, and "..;x" or ".. " for "..". */
static bool stays_below(const char *path)
{
	return is_plain_text(path) && !text_after(path, "//") && !strstr(path, "/..") &&
	       !strchr(path, '\\');
}

/* Returns NULL if the path has an escaped NUL byte. */
static char *decode(const char *path)
{
	int size = 0;
	char *bytes = curl_easy_unescape(NULL, path, 0, &size);
	char *decoded = bytes && strlen(bytes) == (size_t)size ? text_copy(bytes) : NULL;

	curl_free(bytes);
	return decoded;
}

static bool always_stays_below(const char *rest)
{
	owned(char) path = text_slice(rest, strcspn(rest, "?"));

	for (int round = 0; round <= DECODINGS_MAX && path && stays_below(path); round++) {
		char *decoded = decode(path);
		bool is_final = text_equal(decoded, path);

		text_move(&path, decoded);
		if (is_final)
			return true;
	}
	return false;
}

int target_parse(const char *text, struct target *target, struct error *err)
{
	const char *name = text_after(text, "/");
	size_t length = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") : 0;

	if (length == 0 || length > NAME_LENGTH_MAX || !strchr("/?", name[length]))
		return error_set(err, FAULT_INPUT,
				 "the target must be a path that starts with a gateway's name");
	target->gateway = text_slice(name, length);
	target->rest = text_copy(name + length);
	if (!is_escaped_properly(target->rest))
		return error_set(err, FAULT_INPUT,
				 "the target has a character that needs escaping");
	if (!always_stays_below(target->rest))
		return error_set(err, FAULT_INPUT, "the path could lead out of the gateway's URL");
	return 0;
}

void target_release(struct target *target)
{
	free(target->gateway);
	free(target->rest);
	*target = (struct target){ 0 };
}
