/*
 * The verdicts on the signatures of heads, for a host with `trust`. A verdict is "" for a head that
 * may be followed, and otherwise says why not, as in "has no SSH signature".
 */
#pragma once

#include "desired/context.h"

/* NULL for a host without `trust`. The next three take that too. */
struct signatures *signatures_new(const struct tracker_context *context);
void signatures_free(struct signatures *signatures);
/*
 * Call it after each fetch of the main branch. It forgets the refusals, since their cause may have
 * passed, and all verdicts if the signers' file has changed. Tells whether it forgot any.
 */
bool signatures_refresh(struct signatures *signatures);
/* Object id -> verdict; or NULL. */
const struct pairs *signatures_verdicts(const struct signatures *signatures);

/*
 * Checks each head (object id -> one of the host's `repos`, or "" for the main repository), one
 * after the other. `done` is called once, later, with those verdicts, and the job is then freed.
 */
struct signature_job *signatures_check(struct signatures *signatures, const struct pairs *heads,
				       void (*done)(const struct pairs *verdicts, void *context),
				       void *context);
/* Frees the job without calling `done`. Takes NULL. */
void signature_job_free(struct signature_job *job);
