/* The key `stop` of a service: which signal ends it, who gets that, and how long it may take. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

enum { STOP_DEFAULT_TIMEOUT_S = 10, STOP_TIMEOUT_MAX_S = 60 * 60 };

extern const struct type type_stop; /* struct stop */

/* `of_image` is the STOPSIGNAL of the service's image, or NULL. */
int stop_signal(const struct service *service, const char *of_image);
int64_t stop_timeout_s(const struct service *service);
bool stop_signals_all(const struct service *service);
