/* The form of a forge's tokens. */
#pragma once

#include <stdbool.h>

enum { FORGE_TOKEN_MAX = 4096 };

/*
 * Whether the text can be a token. Only visible ASCII can, since anything else could break out of
 * an HTTP header or of a line of git's credentials. Takes NULL.
 */
bool forge_is_token(const char *text);
