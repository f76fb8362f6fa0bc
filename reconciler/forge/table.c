#include "forge/table.h"

#include <assert.h>

#define ACCESS_ROW(kind, access, operations) [kind] = &(access),

static const struct forge_access *const access_by_kind[] = { FORGE_TABLE(ACCESS_ROW) };

const struct forge_access *forge_access_of(const struct forge_config *config)
{
	assert(config->kind < ARRAY_SIZE(access_by_kind) && access_by_kind[config->kind]);
	return access_by_kind[config->kind];
}

bool forge_mints_tokens(const struct forge_config *config)
{
	return config->kind != FORGE_NONE && forge_access_of(config)->mints_tokens;
}
