#include "compose/secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "compose/words.h"
#include "spec/stack/env.h"
#include "spec/yaml/limits.h"

static struct imported_secret *find_named(const struct import *import, const char *name)
{
	list_each (secret, &import->secrets)
		if (text_equal(secret->name, name))
			return secret;
	return NULL;
}

/* No secret may share its name with another, or with a variable of any service. */
static char *choose_name(const struct import *import, const char *wanted, const char *identity)
{
	char *name = text_copy(wanted);

	for (char *letter = name; *letter; letter++)
		if (!isalnum((unsigned char)*letter))
			*letter = '_';
	for (;; text_move(&name, text_format("HOST_%s", name))) {
		const struct imported_secret *holder = find_named(import, name);
		scoped(error) invalid = { 0 };

		if (env_check_name(name, &invalid) == 0 && !text_equal(name, "PORT") &&
		    !strings_contain(&import->findings->variables, name) &&
		    (!holder || text_equal(holder->identity, identity)))
			return name;
	}
}

const char *declare_secret(struct compose_service *service, const struct secret_wish *wish)
{
	struct import *import = service->import;
	owned(char) identity = text_format("%s=%s", wish->name, wish->value ? wish->value : "");
	owned(char) name = choose_name(import, wish->name, identity);
	struct imported_secret *secret = find_named(import, name);

	if (!secret &&
	    (import->secrets.count == LIMIT_SECRETS || strlen(name) > LIMIT_SECRET_NAME_LENGTH))
		return NULL;
	if (!secret) {
		secret = list_add(&import->secrets);
		*secret = (struct imported_secret){ take(name),
						    take(identity),
						    text_copy(wish->name),
						    text_copy(wish->file),
						    wish->line,
						    true };
	}
	secret->optional = secret->optional && wish->optional;
	strings_add_once(&service->secrets, secret->name);
	return secret->name;
}

void finish_secrets(const struct import *import, json_t *stack)
{
	owned(json) kinds = json_object();

	list_each (secret, &import->secrets)
		json_object_set_new(kinds, secret->name,
				    json_text(secret->optional ? "optional" : "host"));
	if (import->secrets.count > 0)
		json_object_set(stack, "secrets", kinds);
	list_each (entry, &import->services) {
		const struct compose_service *service = entry->value;

		if (service->secrets.count < import->secrets.count)
			json_object_set_new(service->json, "secrets",
					    json_from_strings(&service->secrets));
	}
}

/* The end of a secret's command, which says where its value is. */
static char *describe_value(const struct import *import, const struct imported_secret *secret)
{
	const struct input *input = inputs_find(&import->project->inputs, secret->line);

	if (secret->file) {
		owned(char) quoted = shell_word(secret->file);

		return text_format(" <%s", quoted);
	}
	if (secret->line)
		return text_format("  # the value is in %s, line %u", input->name,
				   secret->line - input->lines_before);
	return text_equal(secret->name, secret->old_name) ?
		       text_copy("") :
		       text_format("  # in place of %s", secret->old_name);
}

void list_secret_commands(const struct import *import, const char *stack, struct strings *required,
			  struct strings *optional)
{
	list_each (secret, &import->secrets) {
		owned(char) end = describe_value(import, secret);

		strings_addf(secret->optional ? optional : required, "paddock secret set %s %s%s",
			     stack, secret->name, end);
	}
}
