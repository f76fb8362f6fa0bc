/* A stack's secrets as it sees them: files in its /run/paddock that only it can read. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/*
 * Writes jwt.secret and secrets/NAME, each in one step, and removes the secrets that
 * are not among these. The caller has entered the host and prepared the sandbox.
 */
int credentials_publish(const struct record *record, const char *jwt_root,
			const struct pairs *secrets, struct error *err);

/*
 * Replaces github.token in one step, or with NULL removes it, from in or outside the
 * host. A stack that has expired, or has no sandbox, gets none.
 */
int credentials_set_github(const struct host *host, const struct record *record, const char *token,
			   struct error *err);

/* Adds the published value of each secret that the record declares, from in or outside the host. */
int credentials_read(const struct host *host, const struct record *record, struct pairs *secrets,
		     struct error *err);
