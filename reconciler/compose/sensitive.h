/*
 * Guesses whether a variable is a credential. A wrong yes costs the user one command, and a wrong
 * no puts a password into Git, so it leans to yes.
 */
#pragma once

#include <stdbool.h>

bool name_is_sensitive(const char *name);
/* A name such as KEY_FILE or TOKEN_TTL says something about a credential, and holds none. */
bool name_describes_credential(const char *name);
/* A URL or options with a password in them, a private key, or a long random word. */
bool value_is_sensitive(const char *value);
/* Whether a variable stands where a password does, given the text and where in it the variable is.
 */
bool place_is_sensitive(const char *text, const char *start, const char *end);
/* A value such as "true" is no credential under any name. */
bool value_is_switch(const char *value);
