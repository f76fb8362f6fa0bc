/*
 * A definition is the list of settings that adapt an instance of a template to one stack. The unit
 * gets them as a drop-in file.
 *
 * Values are Paddock's own paths, checked names and numbers, and never free text.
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
 * Makes the directories for the drop-ins of units that are about to be defined. systemd lists all
 * unit files again whenever it finds a new one, so this spares it all but one such scan.
 */
int definitions_reserve(const struct strings *units, struct error *err);
/*
 * Writes the drop-in of a unit that is down, and makes sure that systemd has read it. The check
 * compares descriptions, so the description must change whenever the settings do.
 */
int definition_install(struct host *host, const char *unit, const char *description,
		       const struct definition *definition, struct error *err);
/*
 * The same for a unit that a socket starts. If it is not loaded, systemd is left to read the
 * drop-in along with the socket's, which must be written afterwards.
 */
int definition_prepare(struct host *host, const char *unit, const char *description,
		       const struct definition *definition, struct error *err);
/* Writes the drop-in, and asks for the unit to start with it. */
int definition_start(struct host *host, const char *unit, const char *description,
		     const struct definition *definition, struct error *err);
/* Adds the units that have a drop-in and match the glob. */
int definition_list(const char *pattern, struct strings *units, struct error *err);
int definition_remove(const char *unit, struct error *err);
