/* Verifies a whole audit trail, in any repository that has it, with nothing but a public key. */
#pragma once

#include "audit/branch.h"
#include "audit/pairing.h"
#include "base/json.h"
#include "git/commit.h"
#include "identity/key.h"

struct verification_query {
	struct repo *repo;
	const char *host;
	const char *tip;
	/* Lines of allowed signers or public keys. NULL trusts the first commit's key. */
	const char *signers;
	const char *contains; /* the start of the id of a commit that it must have, or NULL */
};

struct verification {
	char *reason;		  /* why the trail is bad; NULL if it is sound */
	char *bad_commit;	  /* the oldest, or NULL if no commit is to blame */
	size_t commits;		  /* found good */
	struct public_key signer; /* of those, if there are any */
	struct pairing pairing;	  /* as of the last of them */
};

/*
 * Fills a zeroed result. A bad trail is no error: it fails only if the repository cannot be read.
 */
int verification_run(const struct verification_query *query, struct verification *verification,
		     struct error *err);
void verification_release(struct verification *verification);
/* Describes one trail as `audit verify --json` prints it. */
json_t *verification_to_json(const char *branch, const char *tip,
			     const struct verification *verification);
