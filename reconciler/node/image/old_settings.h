/* An earlier Paddock stored an image's settings without its VOLUME lines. */
#pragma once

#include "node/image/registry.h"

/* Adds them to an image of the store that lacks them, by downloading it again. Its files stay. */
int old_settings_complete(const char *data_dir, const struct registries *registries,
			  const char *reference, const char *digest, struct error *err);
