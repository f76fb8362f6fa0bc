/*
 * The settings that make a unit one stack's own. An instance of a template gets
 * them as a drop-in, a transient unit over the bus. Values are Paddock's own
 * paths, checked names and numbers: never free text. So "yes" is always a switch.
 */
#pragma once

#include "node/systemd/unit.h"

struct definition {
	struct setting {
		const char *key; /* a literal */
		char *value;
	} * items;
	size_t count;
};

void definition_add(struct definition *definition, const char *key, const char *format, ...)
	PRINTF_LIKE(3);
void definition_release(struct definition *definition);

/*
 * Writes the drop-in of a unit that is down, and makes sure that systemd has read
 * it. It tells by the description, which must differ whenever the settings do.
 */
int definition_install(struct host *host, const char *unit, const char *description,
		       const struct definition *definition, struct error *err);
/* Writes the drop-in, and asks for the unit to start with it. */
int definition_start(struct host *host, const char *unit, const char *description,
		     const struct definition *definition, struct error *err);
/* Adds the units that have a drop-in and match the glob. */
int definition_list(const char *pattern, struct strings *units, struct error *err);
int definition_remove(const char *unit, struct error *err);

/* Appends the settings to an open array of properties. Returns as sd-bus does. */
int definition_append(const struct definition *definition, sd_bus_message *message);
