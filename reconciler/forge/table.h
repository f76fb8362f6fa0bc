/*
 * The table of the forges that Paddock knows. Each has a folder, with two halves:
 *
 *	access.c	runs in the reconciler, as root, and reads the host's key or token file;
 *	operations.c	runs in paddock-forge, and talks to the forge (forge/client/forge.h).
 *
 * The halves are separate objects, so that the reconciler links no HTTP client.
 */
#pragma once

#include "spec/host/forge_config.h"

/* A row has the kind in the host's file, a struct forge_access and a struct forge_operations. */
#define FORGE_TABLE(ROW) \
	ROW(FORGE_GITHUB, github_access, github_operations) \
	ROW(FORGE_GITEA, gitea_access, gitea_operations)

struct forge_access {
	const char *name;	 /* starts the key and the actor of each pull request */
	const char *git_user;	 /* the name that git sends beside Paddock's token */
	const char *oauth_scope; /* the least with which a person's token tells whose it is */
	bool mints_tokens;	 /* it can make a token for a stack */
	/* Gives the caller what one request needs to sign in. The file is read at each call. */
	int (*read_credential)(const struct forge_config *config, char **credential,
			       struct error *err);
};

#define FORGE_DECLARE_ROW(kind, access, operations) \
	extern const struct forge_access access; \
	extern const struct forge_operations operations;
FORGE_TABLE(FORGE_DECLARE_ROW)

/* Only for a host that has a forge. */
const struct forge_access *forge_access_of(const struct forge_config *config);
/* False too for a host without a forge. */
bool forge_mints_tokens(const struct forge_config *config);
