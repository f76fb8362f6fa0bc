/* Imports how a service ends: its `restart`, `stop_signal` and `stop_grace_period`. */
#pragma once

#include "compose/import.h"

/* It must come after the service's ports. */
void import_lifecycle(struct compose_service *service);
/* The seconds of a duration in Go's form, such as 1m30s, 1.5s or 500ms. Anything else gives -1. */
double seconds_of(const char *text);
/* A duration for a spec, rounded up to whole seconds. */
json_t *duration_of(double seconds);
