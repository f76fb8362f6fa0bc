#include "compose/variables.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "compose/secrets.h"
#include "compose/sensitive.h"
#include "spec/yaml/limits.h"

/* Variables that each use the one before twice would otherwise take for ever. */
enum { LOOKUPS_MAX = 1000 };

struct substitution {
	struct compose_service *service;
	const char *key;
	struct position at;
	enum dialect dialect;
	const struct dotenv *scope;
	size_t visible; /* how many of the scope's assignments count */
	unsigned depth, lookups;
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

static bool give_up(const struct substitution *substitution, const char *why)
{
	add_note(substitution->service, substitution->at, "'%.60s' is left out: %s",
		 substitution->key, why);
	return false;
}

static bool takes_secrets(const struct substitution *substitution)
{
	return substitution->dialect == DIALECT_ENV || substitution->dialect == DIALECT_ARGUMENT;
}

static bool follows_dollar(const struct substitution *substitution)
{
	return text_ends_with(buffer_text(&substitution->done), "$");
}

static void add_literal(struct substitution *substitution, char letter)
{
	/* In `env`, "${" is written "$${". */
	if (letter == '{' && takes_secrets(substitution) && follows_dollar(substitution))
		buffer_add_text(&substitution->done, "$");
	buffer_add(&substitution->done, &letter, 1);
}

static bool add_secret(struct substitution *substitution, const struct secret_wish *wish)
{
	if (!takes_secrets(substitution) || follows_dollar(substitution)) {
		owned(char) why = text_format("it needs the value of '%.60s', which %s", wish->name,
					      wish->value ? "looks like a credential" :
							    "'.env' does not set");

		return give_up(substitution, why);
	}

	const char *secret = declare_secret(substitution->service, wish);

	if (!secret)
		return give_up(substitution, "it passes the limits on secrets");
	buffer_printf(&substitution->done, "${%s}", secret);
	return true;
}

/* The NAME if the text is just $NAME or ${NAME}, or has only a message for when it is not set. */
static char *sole_variable(const char *text)
{
	const char *braced = text_after(text, "${");
	const char *name = braced ? braced : text + (*text == '$');
	const char *rest = name + variable_length(name);
	bool sole = braced ? text_equal(closing_brace(rest, strchr(rest, '\0')), "}") : !*rest;

	return *text == '$' && rest > name && sole ? text_slice(name, (size_t)(rest - name)) : NULL;
}

/* As in Compose, the project's variables come before those of an `env_file`. */
static const struct assignment *look_up(const struct substitution *substitution, const char *name)
{
	size_t of_project = substitution->service->import->project->variables.count;
	const struct assignment *set = dotenv_find(substitution->scope,
						   MIN(of_project, substitution->visible), name);

	return set ? set : dotenv_find(substitution->scope, substitution->visible, name);
}

void find_credentials(struct import *import, const char *text)
{
	const char *limit = strchr(text, '\0');

	for (const char *at = text; (at = strchr(at, '$')); at += at[1] == '$' ? 2 : 1) {
		const char *start = at + 1 + (at[1] == '{');
		owned(char) name = text_slice(start, variable_length(start));
		const char *last = at[1] == '{' ? closing_brace(start, limit) : at + strlen(name);

		if (!last)
			return;
		if (*name && !name_describes_credential(name) &&
		    place_is_sensitive(text, at, last + 1))
			strings_add_once(&import->findings->sensitive, name);
	}
}

static bool is_sensitive(const struct substitution *substitution, const char *name)
{
	return name_is_sensitive(name) ||
	       strings_contain(&substitution->service->import->findings->sensitive, name);
}

/* A variable that gives a credential its whole value is one too, whatever it is called. */
static void trace_credential(const struct substitution *substitution, const char *name,
			     const char *value)
{
	owned(char) source = sole_variable(value);

	if (source && is_sensitive(substitution, name) && !is_sensitive(substitution, source))
		strings_add(&substitution->service->import->findings->sensitive, source);
}

static bool is_credential(const struct substitution *substitution, const struct assignment *set)
{
	owned(char) source = sole_variable(set->value);

	/* A default after the name would be the credential itself, and so may a bare $word be. */
	if (source && !strchr(set->value, '-') &&
	    (set->value[1] == '{' ||
	     dotenv_find(substitution->scope, substitution->scope->count, source)))
		return false;
	return (is_sensitive(substitution, set->name) && !value_is_switch(set->value)) ||
	       value_is_sensitive(set->value);
}

static bool add_text(struct substitution *substitution, const char *at, const char *end);

static bool add_assignment(struct substitution *substitution, const struct assignment *set)
{
	const struct secret_wish wish = { set->name, set->value, !*set->value, set->line };
	size_t visible = substitution->visible;

	trace_credential(substitution, set->name, set->value);
	if (is_credential(substitution, set) && (*set->value || takes_secrets(substitution)))
		return add_secret(substitution, &wish);
	find_credentials(substitution->service->import, set->value);
	substitution->visible = (size_t)(set - substitution->scope->items);

	bool added = add_text(substitution, set->value, strchr(set->value, '\0'));

	substitution->visible = visible;
	return added;
}

/* `required` is for ${NAME:?message}. */
static bool add_unset(struct substitution *substitution, const char *name, bool required)
{
	bool optional = substitution->dialect == DIALECT_ENV && !required &&
			!is_sensitive(substitution, name);

	if (substitution->dialect == DIALECT_EMPTY)
		return true;
	if (substitution->dialect != DIALECT_PATH)
		return add_secret(substitution,
				  &(struct secret_wish){ name, .optional = optional });
	if (text_equal(name, "PWD") || text_equal(name, "HOME"))
		buffer_add_text(&substitution->done, text_equal(name, "PWD") ? "." : "~");
	else
		buffer_printf(&substitution->done, "%s%s", substitution->done.size ? "" : "./",
			      name);
	return true;
}

static bool add_default(struct substitution *substitution, const char *name, const char *at,
			const char *end)
{
	struct import *import = substitution->service->import;

	if (at == end && substitution->dialect == DIALECT_ENV)
		return add_secret(substitution, &(struct secret_wish){ name, .optional = true });
	strings_add_once(&import->defaulted, name);
	return add_text(substitution, at, end);
}

/* Expands a NAME, and what may follow it between braces. */
static bool add_variable(struct substitution *substitution, const char *at, const char *end)
{
	owned(char) name = text_slice(at, variable_length(at));
	const char *rest = at + strlen(name);
	const char *sign = rest < end ? rest + (*rest == ':') : "";
	const struct assignment *set = look_up(substitution, name);
	bool counts = set && (*set->value || rest == end || *rest != ':');

	if (!*name || (rest < end && !strchr("-+?", *sign)))
		return give_up(substitution, "it has a malformed '${...}'");
	if (substitution->depth > LIMIT_DEPTH || substitution->lookups++ > LOOKUPS_MAX ||
	    substitution->done.size > LIMIT_ARGUMENT_BYTES)
		return give_up(substitution, "it uses too many variables");
	if (*sign == '+')
		return !counts || add_text(substitution, sign + 1, end);
	if (counts)
		return add_assignment(substitution, set);
	return *sign == '-' ? add_default(substitution, name, sign + 1, end) :
			      add_unset(substitution, name, *sign == '?');
}

static bool add_text(struct substitution *substitution, const char *at, const char *end)
{
	substitution->depth++;
	while (at < end) {
		size_t length = *at == '$' ? variable_length(at + 1) : 0;

		if (length > 0) {
			if (!add_variable(substitution, at + 1, at + 1 + length))
				return false;
			at += 1 + length;
		} else if (text_after(at, "${")) {
			const char *close = closing_brace(at + 2, end);

			if (!close)
				return give_up(substitution, "a '${' is not closed");
			if (!add_variable(substitution, at + 2, close))
				return false;
			at = close + 1;
		} else {
			add_literal(substitution, *at);
			at += text_after(at, "$$") ? 2 : 1;
		}
	}
	substitution->depth--;
	return true;
}

char *substitute(struct compose_service *service, const char *key, const struct yaml_node *node,
		 enum dialect dialect)
{
	const struct dotenv *scope = &service->import->project->variables;
	scoped(substitution) substitution = {
		service, key, node->at, dialect, scope, scope->count
	};

	if (!node->text) {
		give_up(&substitution, "it holds something other than text");
		return NULL;
	}
	if (dialect == DIALECT_ENV)
		trace_credential(&substitution, key, node->text);
	if (takes_secrets(&substitution))
		find_credentials(service->import, node->text);
	if (!add_text(&substitution, node->text, strchr(node->text, '\0')))
		return NULL;
	return buffer_take(&substitution.done);
}

char *substitute_assignment(struct compose_service *service, const struct dotenv *scope,
			    const struct assignment *assignment)
{
	scoped(substitution) substitution = {
		service, assignment->name, { assignment->line, 1 }, DIALECT_ENV, scope
	};

	return add_assignment(&substitution, assignment) ? buffer_take(&substitution.done) : NULL;
}

char *substitute_in_project(struct project *project, const char *text)
{
	struct findings findings = { 0 };
	struct import import = { project, &findings };
	struct compose_service nobody = { &import, "" };
	const struct yaml_node node = { .kind = YAML_NODE_SCALAR, .text = (char *)text };
	char *expanded = substitute(&nobody, "", &node, DIALECT_EMPTY);

	problems_release(&import.notes);
	strings_release(&import.defaulted);
	strings_release(&findings.sensitive);
	return expanded ? expanded : text_copy("");
}

char *get_expanded(struct compose_service *service, const struct yaml_node *mapping,
		   const char *key, enum dialect dialect)
{
	const struct yaml_node *value = yaml_node_get(mapping, key);

	return value ? substitute(service, key, value, dialect) : NULL;
}

char *get_text(struct compose_service *service, const struct yaml_node *mapping, const char *key)
{
	return get_expanded(service, mapping, key, DIALECT_PLAIN);
}

bool get_flag(struct compose_service *service, const struct yaml_node *mapping, const char *key,
	      bool fallback)
{
	static const char *const affirmative[] = { "on", "true", "y", "yes" };
	owned(char) text = get_text(service, mapping, key);

	for (size_t i = 0; text && i < ARRAY_SIZE(affirmative); i++)
		if (strcasecmp(text, affirmative[i]) == 0)
			return true;
	return !text && fallback;
}
