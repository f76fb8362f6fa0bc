#include "compose/variables.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "spec/yaml/limits.h"

struct substitution {
	const struct compose_service *service;
	const char *key;
	const struct yaml_node *node;
	enum dialect dialect;
	struct buffer done;
};

static void substitution_release(struct substitution *substitution)
{
	buffer_release(&substitution->done);
}

static size_t variable_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return isdigit((unsigned char)*text) ? 0 : length;
}

/* The brace that closes the one just before `at`, or NULL. */
static const char *closing_brace(const char *at, const char *end)
{
	for (size_t open = 1; at < end; at++) {
		open += *at == '{';
		if (*at == '}' && --open == 0)
			return at;
	}
	return NULL;
}

bool is_just_variable(const char *text, const char *name)
{
	owned(char) bare = text_format("$%s", name);
	owned(char) opening = text_format("${%s", name);
	const char *rest = text_after(text, opening);

	if (!rest)
		return text_equal(text, bare);
	return (*rest == '}' || *rest == '?' || text_after(rest, ":?")) &&
	       text_equal(closing_brace(rest, rest + strlen(rest)), "}");
}

/*
 * A secret is in every service's environment, so its name must not collide with another variable or
 * secret.
 */
static bool is_free_for(const struct import *import, const char *name, const char *wanted)
{
	const char *holder = pairs_get(&import->secret_origins, name);

	return variable_length(name) && !text_equal(name, "PORT") &&
	       !text_after(name, "PADDOCK_") && !pairs_get(&import->variables, name) &&
	       (!holder || text_equal(holder, wanted));
}

char *declare_secret(const struct compose_service *service, const char *wanted, struct position at)
{
	struct import *import = service->import;
	owned(char) name = text_copy(wanted);

	for (char *letter = name; *letter; letter++)
		if (!isalnum((unsigned char)*letter))
			*letter = '_';
	while (!is_free_for(import, name, wanted))
		text_move(&name, text_format("HOST_%s", name));
	if (pairs_get(&import->secrets, name))
		return take(name);
	if (import->secrets.count == LIMIT_SECRETS || strlen(name) > LIMIT_SECRET_NAME_LENGTH) {
		add_note(service, at,
			 "what uses '%.60s' is left out: it passes the limits on secrets", wanted);
		return NULL;
	}
	add_note(service, at, "the value of '%s' is not imported: the host gives it as secret '%s'",
		 wanted, name);
	pairs_set(&import->secrets, name, "host");
	pairs_set(&import->secret_origins, name, wanted);
	return take(name);
}

static bool give_up(const struct substitution *substitution, const char *why)
{
	add_note(substitution->service, substitution->node->at, "'%.60s' is left out: %s",
		 substitution->key, why);
	return false;
}

static bool follows_dollar(const struct substitution *substitution)
{
	return substitution->done.size > 0 &&
	       substitution->done.data[substitution->done.size - 1] == '$';
}

static void add_literal(struct substitution *substitution, char letter)
{
	/* In `env`, "${" is written "$${". */
	if (letter == '{' && substitution->dialect == DIALECT_ENV && follows_dollar(substitution))
		buffer_add_text(&substitution->done, "$");
	buffer_add(&substitution->done, &letter, 1);
}

static bool add_secret(struct substitution *substitution, const char *name)
{
	const char *done = buffer_text(&substitution->done);
	/* Between single quotes a shell would not look it up. */
	bool quoted = substitution->dialect == DIALECT_SHELL && strchr(done, '\'');

	if (substitution->dialect == DIALECT_PLAIN || quoted || follows_dollar(substitution)) {
		owned(char) why = text_format("it needs the value of '%.60s'", name);

		return give_up(substitution, why);
	}

	owned(char) secret = declare_secret(substitution->service, name, substitution->node->at);

	if (secret)
		buffer_printf(&substitution->done, "${%s}", secret);
	return secret != NULL;
}

static void note_unset(const struct substitution *substitution, const char *name)
{
	struct pairs *defaulted = &substitution->service->import->defaulted;

	if (!pairs_get(defaulted, name))
		add_note(substitution->service, substitution->node->at,
			 "'%.60s' is taken to be unset, so its default applies", name);
	pairs_set(defaulted, name, "");
}

static bool add_text(struct substitution *substitution, const char *at, const char *end,
		     unsigned depth);

/* Expands the text between the braces of ${...}. */
static bool add_braced(struct substitution *substitution, const char *at, const char *end,
		       unsigned depth)
{
	owned(char) name = text_slice(at, variable_length(at));
	const char *rest = at + strlen(name);
	const char *sign = rest + (*rest == ':');

	if (!*name || depth == LIMIT_DEPTH || (rest < end && !strchr("-+?", *sign)))
		return give_up(substitution, "it has a malformed '${...}'");
	if (rest == end || *sign == '?')
		return add_secret(substitution, name);
	note_unset(substitution, name);
	return *sign == '+' || add_text(substitution, sign + 1, end, depth + 1);
}

static bool add_text(struct substitution *substitution, const char *at, const char *end,
		     unsigned depth)
{
	while (at < end) {
		size_t length = *at == '$' ? variable_length(at + 1) : 0;

		if (length > 0) {
			owned(char) name = text_slice(at + 1, length);

			if (!add_secret(substitution, name))
				return false;
			at += 1 + length;
		} else if (text_after(at, "${")) {
			const char *close = closing_brace(at + 2, end);

			if (!close)
				return give_up(substitution, "a '${' is not closed");
			if (!add_braced(substitution, at + 2, close, depth))
				return false;
			at = close + 1;
		} else {
			add_literal(substitution, *at);
			at += text_after(at, "$$") ? 2 : 1;
		}
	}
	return true;
}

char *substitute(const struct compose_service *service, const char *key,
		 const struct yaml_node *node, enum dialect dialect)
{
	scoped(substitution) substitution = { service, key, node, dialect };
	bool done = node->text ? add_text(&substitution, node->text, strchr(node->text, 0), 0) :
				 give_up(&substitution, "it holds something other than text");

	return done ? buffer_take(&substitution.done) : NULL;
}

char *get_text(const struct compose_service *service, const struct yaml_node *mapping,
	       const char *key)
{
	const struct yaml_node *value = yaml_node_get(mapping, key);

	return value ? substitute(service, key, value, DIALECT_PLAIN) : NULL;
}
