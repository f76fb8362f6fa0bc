/*
 * Exchanges the App's JWT for tokens that last an hour, both for Paddock itself and for stacks.
 * struct forge_operations describes these functions.
 */
#pragma once

#include "forge/client/forge.h"

int github_sign_in(struct forge *forge, struct error *err);
int github_mint_token(struct forge *forge, const struct pairs *permissions, char **token,
		      int64_t *expires_at, struct error *err);
int github_revoke_token(struct forge *forge, const char *token, int64_t issued, struct error *err);
