/*
 * Between a command as text and as a list of words. A secret in either is written as in `env`: see
 * env_expand(). The caller frees what these return.
 */
#pragma once

#include "base/json.h"

/*
 * Splits as Compose does, or gives NULL if a quote is not closed. One of ; & | < > outside quotes
 * ends the command, and sets `needs_shell`.
 */
json_t *split_words(const char *text, bool *needs_shell);
bool names_secret(const char *text);
/* The same script, for a shell that finds the secrets in its environment. */
char *script_with_secrets(const char *script);
/* A script that runs the words as one command. */
char *script_of_words(const json_t *words);
/* Text that a shell reads as this one word. */
char *shell_word(const char *word);
