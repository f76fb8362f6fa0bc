#include "secrets/encrypted.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "secrets/age.h"
#include "secrets/host_file.h"
#include "secrets/host_keys.h"
#include "spec/stack/secret_line.h"

/* Encrypts the line's label and the body, which is the binding and the value. */
static int seal(struct secret_line *line, const char *body, char **text, struct error *err)
{
	owned(char) label = secret_line_label(line);
	scoped(buffer) plaintext = { 0 };

	buffer_printf(&plaintext, "%s\n%s", label, body);
	if (age_encrypt(&line->recipients, &plaintext, &line->ciphertext, err) < 0)
		return -1;
	*text = secret_line_format(line);
	return 0;
}

int encrypted_make(const struct binding *binding, const struct strings *recipients,
		   const char *value, char **text, struct error *err)
{
	scoped(secret_line) line = { .id = random_hex(SECRET_LINE_ID_BYTES) };
	owned(char) body = text_format("stack %s\nsecret %s\nchildren %s\n%s", binding->stack,
				       binding->name, binding->children ? "yes" : "no", value);

	strings_extend(&line.recipients, recipients);
	return seal(&line, body, text, err);
}

/* If the text goes on with that prefix, that word and a newline, moves past them. */
static bool skip_line(const char **text, const char *prefix, const char *word)
{
	owned(char) expected = text_format("%s%s\n", prefix, word);
	const char *rest = text_after(*text, expected);

	if (rest)
		*text = rest;
	return rest != NULL;
}

static int unseal(const char *data_dir, const struct secret_line *line, char **body,
		  struct error *err)
{
	owned(char) label = secret_line_label(line);
	scoped(buffer) identity = { 0 };
	scoped(buffer) plaintext = { 0 };

	if (host_key_read(data_dir, &line->recipients, &identity, err) < 0 ||
	    age_decrypt(&identity, &line->ciphertext, &plaintext, err) < 0)
		return -1;

	const char *rest = buffer_text(&plaintext);

	if (strlen(rest) != plaintext.size || !skip_line(&rest, "", label))
		return error_set(err, FAULT_INPUT,
				 "it was not made by 'paddock secret encrypt', or has been edited");
	*body = text_copy(rest);
	return 0;
}

int encrypted_check_origin(const struct release *release, struct error *err)
{
	/* Anyone may ask for a name that the main branch does not use now, but did or will. */
	if (release->spec->parent || release->terms.origin.kind == ORIGIN_MAIN)
		return 0;
	return error_set(
		err, FAULT_INPUT,
		"only stacks of the main branch and their children have encrypted secrets");
}

/* Moves past the binding. An error tells what was expected, and nothing of what was found. */
static int check_binding(const char **body, const struct release *release, const char *name,
			 struct error *err)
{
	const struct stack *spec = release->spec;
	owned(char) stack = spec->parent ? text_copy(spec->parent) : secret_declarer(release);

	if (!skip_line(body, "stack ", stack) &&
	    (spec->parent || !spec->renamed_from || !skip_line(body, "stack ", spec->renamed_from)))
		return error_set(err, FAULT_INPUT, "it was encrypted for another stack than '%s'",
				 stack);
	if (!skip_line(body, "secret ", name))
		return error_set(err, FAULT_INPUT, "it was encrypted for a secret of another name");
	if (skip_line(body, "children ", "yes") ||
	    (!spec->parent && skip_line(body, "children ", "no")))
		return 0;
	return error_set(
		err, FAULT_INPUT,
		"it was encrypted for '%s' alone, without --children; children get a line of their own in 'children.defaults'",
		stack);
}

int encrypted_open(const char *data_dir, const struct release *release, const struct secret *secret,
		   char **value, struct error *err)
{
	scoped(secret_line) line = { 0 };
	owned(char) body = NULL;

	if (encrypted_check_origin(release, err) < 0 ||
	    secret_line_parse(secret->ciphertext, &line, err) < 0 ||
	    unseal(data_dir, &line, &body, err) < 0)
		return -1;

	const char *rest = body;

	if (check_binding(&rest, release, secret->name, err) < 0)
		return -1;
	if (!*rest || strlen(rest) > SECRET_VALUE_MAX)
		return error_set(err, FAULT_INPUT, "its value is empty or too large");
	*value = text_copy(rest);
	return 0;
}

int encrypted_reencrypt_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	scoped(secret_line) old = { 0 };
	scoped(secret_line) new = { 0 };
	scoped(strings) own = { 0 };
	owned(char) body = NULL;
	owned(char) text = NULL;

	/* unseal() has compared the recipients with those inside, so nobody has added one. */
	if (secret_line_parse(json_get_text(arguments, "line"), &old, err) < 0 ||
	    unseal(data_dir, &old, &body, err) < 0 || host_keys_list(data_dir, &own, err) < 0)
		return -1;
	new.id = text_copy(old.id);
	strings_add(&new.recipients, json_get_text(arguments, "recipient"));
	list_each (recipient, &old.recipients)
		if (!strings_contain(&own, *recipient))
			strings_add(&new.recipients, *recipient);
	if (seal(&new, body, &text, err) < 0)
		return -1;
	*result = json_pack("{ss}", "line", text);
	return 0;
}
