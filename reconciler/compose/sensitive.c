#include "compose/sensitive.h"

#include <ctype.h>
#include <string.h>

#include "base/strings.h"
#include "base/text.h"

enum { RANDOM_LENGTH = 20 };

#define IS_AMONG(text, words) is_among(text, words, ARRAY_SIZE(words))

static bool is_among(const char *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(text, words[i]) == 0)
			return true;
	return false;
}

static bool word_is_sensitive(const char *word)
{
	static const char *const whole[] = { "auth", "cert", "cookie", "creds", "dsn",	"hash",
					     "jwt",  "pat",  "pin",    "pw",	"seed", "sk" };
	static const char *const parts[] = { "credential", "key",   "licen",  "pass", "pepper",
					     "private",	   "psk",   "pwd",    "salt", "secret",
					     "signing",	   "token", "webhook" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strcasestr(word, parts[i]) && strcasecmp(word, "keycloak") != 0)
			return true;
	return IS_AMONG(word, whole);
}

bool name_describes_credential(const char *name)
{
	static const char *const harmless[] = {
		"algorithm", "days",  "dir",	  "enabled", "expiry",	"file",
		"host",	     "hours", "length",	  "method",  "minutes", "mode",
		"name",	     "path",  "port",	  "seconds", "timeout", "ttl",
		"type",	     "user",  "username", "version",
	};
	scoped(strings) words = { 0 };

	strings_split(&words, name, "_.-");
	return words.count > 0 && IS_AMONG(words.items[words.count - 1], harmless);
}

bool name_is_sensitive(const char *name)
{
	scoped(strings) words = { 0 };

	if (name_describes_credential(name))
		return false;
	strings_split(&words, name, "_.-");
	list_each (word, &words)
		if (word_is_sensitive(*word))
			return true;
	return false;
}

/* What follows is a value of its own, and does not refer to a variable. */
static bool is_literal(const char *text)
{
	return *text && (*text != '$' || text[1] == '$');
}

/* As in postgres://user:password@host, and in user:password@tcp(host). */
static bool has_login(const char *value)
{
	const char *end = strrchr(value, '@'), *scheme = strstr(value, "://");
	const char *start = scheme ? scheme + strlen("://") : value;
	const char *colon = strchr(start, ':');

	return end && colon && colon + 1 < end && is_literal(colon + 1);
}

/* As in https://token@host. Other schemes have a user's name there. */
static bool has_token_login(const char *value)
{
	const char *rest = text_after(value, "http") ? strstr(value, "://") : NULL;
	const char *start = rest ? rest + strlen("://") : "";

	return is_literal(start) && start[strcspn(start, ":/@")] == '@';
}

/* As in "Password=x", "--requirepass x" and "Bearer x". */
static bool has_labelled_part(const char *value)
{
	static const char *const labels[] = { "pass",  "password", "passwd", "pwd",    "secret",
					      "token", "key",	   "auth",   "bearer", "basic" };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		for (const char *at = value; (at = strcasestr(at, labels[i])); at++) {
			const char *after = at + strlen(labels[i]);
			size_t gap = strspn(after, "=: \"'");

			if (gap > 0 && is_literal(after + gap))
				return true;
		}
	return false;
}

static bool has_random_word(const char *value)
{
	size_t digits = 0, letters = 0;

	for (const char *at = value; *at && !text_after(at, "sha256:"); at++) {
		bool hexadecimal_dash = *at == '-' && isxdigit((unsigned char)at[1]) && digits > 1;

		if (!isalnum((unsigned char)*at) && *at != '+' && !hexadecimal_dash)
			digits = letters = 0;
		digits += isdigit((unsigned char)*at) != 0;
		letters += isalpha((unsigned char)*at) != 0;
		if (digits > 0 && letters > 0 && digits + letters >= RANDOM_LENGTH)
			return true;
	}
	return false;
}

bool value_is_sensitive(const char *value)
{
	return strstr(value, "PRIVATE KEY") || has_login(value) || has_token_login(value) ||
	       has_labelled_part(value) || has_random_word(value);
}

/* Whether the word that ends at `end` announces a credential, and is no variable such as $PWD. */
static bool ends_in_label(const char *text, const char *end)
{
	static const char *const labels[] = { "bearer",	  "key", "pass",   "passwd",
					      "password", "pwd", "secret", "token" };
	const char *start = end;

	while (start > text && (isalnum((unsigned char)start[-1]) || strchr("_$", start[-1])))
		start--;
	for (size_t i = 0; *start != '$' && i < ARRAY_SIZE(labels); i++) {
		size_t length = strlen(labels[i]);

		if ((size_t)(end - start) >= length &&
		    strncasecmp(end - length, labels[i], length) == 0)
			return true;
	}
	return false;
}

bool place_is_sensitive(const char *text, const char *start, const char *end)
{
	const char *gap = start;

	if (*end == '@')
		return start > text && start[-1] == ':' && !text_after(end, "@sha256:");
	while (gap > text && strchr("=: \"'", gap[-1]))
		gap--;
	/* A variable that is only the start of the value is more likely a directory. */
	return gap < start && strchr(" \n\"'&;,", *end) && ends_in_label(text, gap);
}

bool value_is_switch(const char *value)
{
	static const char *const switches[] = {
		"true", "false", "yes", "no", "on", "off", "0", "1"
	};

	return IS_AMONG(value, switches);
}
