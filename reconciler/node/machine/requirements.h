/* What Paddock needs of a machine. `paddock doctor` reports it, and host_start() insists on it. */
#pragma once

#include "base/error.h"
#include "spec/host/config.h"

enum finding_level {
	FINDING_OK,
	FINDING_WARNING, /* stacks run, but something is not available to them */
	FINDING_FAILED,
	FINDING_UNCHECKED, /* only root can tell */
};

struct findings {
	struct finding {
		const char *name;
		enum finding_level level;
		char *text; /* what was found, or what is missing */
		char *hint; /* what to do about it, or NULL */
	} * items;
	size_t count;
};

/* Adds one finding per requirement. It changes nothing, and needs no privilege. */
void requirements_check(const char *data_dir, enum runtime_kind kind, struct findings *findings);
/* Runs the checks, and returns the first failure as an error. */
int requirements_enforce(const char *data_dir, enum runtime_kind kind, struct error *err);
/* True if this `runtime` setting selects the embedded host on this machine. */
bool requirements_choose_embedded(enum runtime_kind kind);
void findings_release(struct findings *findings);
