#include "ledger/remote_failure.h"

#include "git/remote_errors.h"

void remote_failure_explain(const struct subprocess_end *end, const struct remote *remote,
			    struct error *err)
{
	/* A git that was killed has written only warnings, which are not the cause. */
	if (end->late || end->killed || !*end->stderr_text)
		error_set(err, FAULT_TRANSIENT, "git %s", end->how);
	else
		remote_explain(remote, end->stderr_text, err);
}
