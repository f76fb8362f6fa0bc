/* The host's keys about the repositories that it follows: `repo`, `repos` and `trust`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/host/forge_config.h"

struct repo_configs {
	struct repo_config {
		char *name;
		char *url;		   /* may hold a password */
		struct forge_config forge; /* in place of the host's */
		bool ignore_forge;
	} * items; /* sorted by name */
	size_t count;
};

struct trust_config {
	char *allowed_signers; /* a file in the format of ssh-keygen(1); NULL follows any head */
};

extern const struct type type_repo_url; /* char * */
extern const struct type type_repos;	/* struct repo_configs */
extern const struct type type_trust;	/* struct trust_config */
