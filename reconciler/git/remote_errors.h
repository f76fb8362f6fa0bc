/* Turns the standard error of a failed fetch or push into a reason and a hint. */
#pragma once

#include "git/remote.h"

/*
 * Turns a failed command's standard error into one line without credentials. Returns -1.
 * A push that a rule of the forge refuses is FAULT_DENIED, and the hint names the remedy.
 */
int remote_explain(const struct remote *remote, const char *stderr_text, struct error *err);

/* Whether the standard error of a failed command says that the server refused its credentials. */
bool remote_was_refused(const char *stderr_text);
/*
 * Whether such a command is worth repeating in REMOTE_RETRY_MS, since its password is new.
 * Each yes uses up one of the password's retries.
 */
bool remote_take_retry(struct remote *remote, const char *stderr_text);
