/* What the holder of an API key may do. routes/caller.c applies it. */
#pragma once

#include "base/json.h"

enum role {
	ROLE_AGENT,	/* requests children of its parents, and operates those */
	ROLE_DEVELOPER, /* the same, and also operates the previews of its parents */
	ROLE_VIEWER, /* reads status and logs: of its parents' previews, or without any, of all */
	ROLE_ADMIN,
};

struct rights {
	enum role role;
	struct strings parents;
	struct strings workflows; /* those that it may start */
};

void rights_copy(struct rights *copy, const struct rights *rights);
void rights_release(struct rights *rights);

/* Reads the members `role`, `admin`, `parents` and `workflows`. A failure is FAULT_USAGE. */
int rights_from_json(const json_t *object, struct rights *rights, struct error *err);
/* Sets the same members. */
void rights_add_to_json(const struct rights *rights, json_t *object);
/* Such as "for children of staging", for the caller to free. */
char *rights_describe(const struct rights *rights);
