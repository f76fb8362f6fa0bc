#include "routes/signin/person_role.h"

#include "base/text.h"

static const char *const names[] = { [PERSON_NONE] = "none",
				     [PERSON_VIEWER] = "viewer",
				     [PERSON_DEVELOPER] = "developer",
				     [PERSON_ADMIN] = "admin" };

const struct codec codec_person_role = { CODEC_ENUM(names) };

const char *person_role_name(enum person_role role)
{
	return names[role];
}

int person_role_from_name(const char *name, enum person_role *role, struct error *err)
{
	int index = text_index(name, names, ARRAY_SIZE(names));

	if (index < PERSON_VIEWER) {
		error_set(err, FAULT_USAGE, "a person cannot have the role '%.60s'", name);
		return error_hint(err, "the roles are viewer, developer and admin");
	}
	*role = (enum person_role)index;
	return 0;
}
