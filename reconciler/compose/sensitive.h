/*
 * Guesses whether a variable is a credential. A wrong yes costs the user one command, and a wrong
 * no puts a password into Git, so it leans to yes.
 */
#pragma once

#include <stdbool.h>

bool name_is_sensitive(const char *name);
/* A URL or options with a password in them, a private key, or a long random word. */
bool value_is_sensitive(const char *value);
/* A value such as "true" is no credential under any name. */
bool value_is_switch(const char *value);
