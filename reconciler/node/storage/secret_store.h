/*
 * The secrets that an incarnation holds, for root alone, below its directory:
 *
 *	secrets/KIND/NAME	for the kinds "generate", "state", "host" and "request"
 *	secrets/host/NAME.optional	for an "optional" secret that is set
 *	secrets/host/NAME.DIGEST	for each encrypted line
 *	secrets/jwt/GENERATION	the JWT root
 *
 * So a rollback finds its own copy, whatever the failed update declared under that name.
 * Each file is the value and nothing else, and is on the disk before anyone sees it.
 * Values are text, for the caller to free.
 */
#pragma once

#include "model/record.h"

/* The values that a stack is given. */
struct stored_secrets {
	char *jwt_root;
	struct pairs values; /* by name, for each secret of the record's release that is set */
};

/* The name of the secret's file, which is also its key in `from_host`. The caller frees it. */
char *stored_secret_name(const struct release *release, const struct secret *secret);

/*
 * Generates the secrets that are new, replaces the stored copies of those in `from_host` (where
 * NULL unsets an optional one), and deletes those that neither the record's release nor its
 * fallback declares. Secrets of kind "state" stay as long as the data that may depend on them.
 */
int stored_secrets_prepare(const char *data_dir, const struct record *record,
			   const struct pairs *from_host, struct stored_secrets *stored,
			   struct error *err);
void stored_secrets_release(struct stored_secrets *stored);
/*
 * Gives the values of only these secrets, for a build. It keeps no copy of a granted one, since a
 * copy says that the stack has had it, and the stack would be stopped if the update failed.
 */
int stored_secrets_lend(const char *data_dir, const struct record *record,
			const struct pairs *from_host, const struct strings *names,
			struct stored_secrets *stored, struct error *err);

/* Fails if the stack has been given a "host" secret that neither release of the record has. */
int stored_host_secrets_check(const char *data_dir, const struct record *record, struct error *err);
/*
 * Deletes the copy of each "host" secret that the record's release lacks, even one that its
 * fallback declares. It needs no free space and no mount, and the directory may be missing.
 */
int stored_host_secrets_withdraw(const char *data_dir, const struct record *record,
				 struct error *err);

/* The root of the record's key generation. One that is yet to be made is FAULT_MISSING. */
int stored_jwt_root(const char *data_dir, const struct record *record, char **root,
		    struct error *err);
/* True if there is a copy of that secret of the record's release. */
bool stored_secret_exists(const char *data_dir, const struct record *record,
			  const struct secret *secret);
/* True if the copy of that "host" or "optional" secret has that value. */
bool stored_host_secret_equals(const char *data_dir, const struct record *record, const char *name,
			       const char *value);
