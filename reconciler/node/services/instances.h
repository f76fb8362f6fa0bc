/*
 * An executor's side of the instances' files (supervision/instance_file.h), which are named after
 * their units. Enter the host first.
 */
#pragma once

#include "model/record.h"

/* Finds a port that no service of the stack declares, and no instance has. */
int instances_choose_port(const struct record *record, unsigned *port, struct error *err);
/* Makes the file of a unit that is about to start. It gets no connection yet. */
int instances_add(const char *stack, const char *unit, unsigned port, struct error *err);
/*
 * Reads the port of a unit that runs already. If an earlier Paddock has started it without a file,
 * it gets one with the port that is passed in.
 */
int instances_adopt(const char *stack, const char *unit, unsigned *port, struct error *err);
/* Lets the forwarders use it, since it is ready. */
int instances_confirm(const char *stack, const char *unit, struct error *err);
/* Whether the forwarders would use it now. */
bool instances_is_ready(const char *stack, const char *unit);
