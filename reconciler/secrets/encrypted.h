/*
 * Encrypts and decrypts the secrets that are kept in Git. The age file of a line (see
 * spec/stack/secret_line.h) holds this text:
 *
 *	LABEL			the line's own, so that its id and recipients cannot be changed
 *	stack STACK
 *	secret NAME
 *	children yes|no
 *	VALUE
 *
 * The three lines in the middle bind the value to its place. Anyone can encrypt, but only someone
 * who knows the value can bind it to another place.
 */
#pragma once

#include "model/release.h"

struct binding {
	const char *stack;
	const char *name;
	bool children; /* the stack's children may have the value too */
};

/* Gives the line, for the caller to free. */
int encrypted_make(const struct binding *binding, const struct strings *recipients,
		   const char *value, char **text, struct error *err);

/* Fails for a release that can have no encrypted secret, whatever the text is bound to. */
int encrypted_check_origin(const struct release *release, struct error *err);
/* Gives the value of the release's secret, for the caller to free, if it is bound to them. */
int encrypted_open(const char *data_dir, const struct release *release, const struct secret *secret,
		   char **value, struct error *err);

/*
 * For a worker. Takes {data_dir, line, recipient}, and gives {line}: the same value, id and
 * binding, with that recipient in place of the host's other keys. Other hosts' recipients stay.
 */
int encrypted_reencrypt_handle(const json_t *arguments, json_t **result, struct error *err);
