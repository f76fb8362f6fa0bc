/* Finds the encrypted secrets that the host may have to decrypt, and the key that each needs. */
#pragma once

#include "model/desired.h"

enum key_use {
	KEY_USE_CURRENT,
	KEY_USE_OLD,
	KEY_USE_NONE, /* the host has none of its keys */
};

struct key_users {
	struct key_user {
		char *stack, *name;
		bool children; /* it is in the stack's `children.defaults` */
		enum key_use use;
	} * items;
	size_t count;
};

struct host_recipients {
	const char *current; /* or NULL */
	struct strings held; /* those whose keys the host has */
};

/*
 * Looks at what is declared, and at the releases that run or can be rolled back to. `records` maps
 * keys to records. A secret is listed twice if its lines in those places need different keys.
 */
void key_users_find(const struct desired *desired, const struct map *records,
		    const struct host_recipients *recipients, struct key_users *users);
json_t *key_users_to_json(const struct key_users *users);
void key_users_release(struct key_users *users);
void host_recipients_release(struct host_recipients *recipients);
