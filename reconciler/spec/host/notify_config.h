/* The key `notify` of the host's file. */
#pragma once

#include "spec/fields/field.h"

enum { NOTIFY_TARGETS_MAX = 16 };

enum notify_format { NOTIFY_JSON, NOTIFY_SLACK };

struct notify_target {
	char *url; /* a secret: no message may show any part of it */
	enum notify_format format;
	char *secret_file; /* NULL if its notifications are not signed */
};

struct notify_targets {
	struct notify_target *items;
	size_t count;
};

extern const struct type type_notify; /* struct notify_targets */
