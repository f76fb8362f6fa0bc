/* Giving a stack its secrets, as files in its /run/paddock that only it can read. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/*
 * Writes jwt.secret and secrets/NAME, each atomically, and removes any other secret. The caller
 * must have entered the host and prepared the sandbox.
 */
int credentials_publish(const struct record *record, const char *jwt_root,
			const struct pairs *secrets, struct error *err);

/*
 * Replaces github.token atomically, or with NULL removes it. A stack that has expired, or has no
 * sandbox, gets none. The caller need not have entered the host.
 */
int credentials_set_github(const struct host *host, const struct record *record, const char *token,
			   struct error *err);

/*
 * Adds the value that the stack has for each secret that the record declares, except for optional
 * ones that are unset. The caller need not have entered the host.
 */
int credentials_read(const struct host *host, const struct record *record, struct pairs *secrets,
		     struct error *err);
/* Adds the names of the secrets that are in place. False if their directory is not. */
bool credentials_list(const struct host *host, const struct record *record, struct strings *names);
