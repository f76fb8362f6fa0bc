/* The host's file. */
#include "fuzz.h"

#include "base/file.h"
#include "base/process.h"
#include "spec/host/config.h"

static void fuzz(const char *bytes, size_t size, const char *text UNUSED)
{
	owned_fd file = process_input(bytes, size);
	owned(char) path = text_format("/proc/self/fd/%d", file);
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };

	assert(file >= 0);
	if (config_load(path, &config, &err) < 0) {
		assert(err.kind == FAULT_INPUT && err.place);
		return;
	}
	assert(config.interval_s > 0 && config.path && config.secrets_dir[0] == '/');
	assert(!config.repo || config.repo[0] != '-');
	if (config.repo && config.forge.kind != FORGE_NONE)
		forge_config_complete(&config.forge, config.repo, &err);
}
