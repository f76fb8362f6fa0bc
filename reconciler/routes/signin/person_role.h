/* The roles of people who have signed in. API keys have others: see identity/rights.h. */
#pragma once

#include "model/codec.h"

/* Each role may do all that those before it may. */
enum person_role {
	PERSON_NONE,	  /* of a caller: it is no person. Of a route: no person may call it. */
	PERSON_VIEWER,	  /* may read the repository */
	PERSON_DEVELOPER, /* may write to it; on a route with a stack, that must be a preview */
	PERSON_ADMIN,
};

const char *person_role_name(enum person_role role);
/* Refuses any other name than viewer, developer and admin, with FAULT_USAGE. */
int person_role_from_name(const char *name, enum person_role *role, struct error *err);

extern const struct codec codec_person_role;
