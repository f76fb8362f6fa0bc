/*
 * What a proxy lets through. Nothing here does I/O. The text is written by node/network/egress.c:
 *
 *	version 1
 *	allow *.example.com:443
 *	private 10.0.0.5:5432
 */
#pragma once

#include "base/error.h"
#include "helpers/egress/destination.h"

enum rule_kind {
	RULE_HOST,
	RULE_BELOW, /* the names that end in a dot and this name */
	RULE_ANY,
	RULE_PRIVATE, /* allows nothing by itself: it lifts the ban on one address and port */
};

struct rules {
	struct rule {
		enum rule_kind kind;
		struct destination destination; /* port 0 is any */
	} * items;
	size_t count;
};

/* Adds to the rules. Release them even on failure. */
int rules_parse(const char *text, struct rules *rules, struct error *err);
void rules_release(struct rules *rules);

/* The first check, made before any lookup: tells whether the destination is listed. */
bool rules_allow(const struct rules *rules, const struct destination *destination);
/*
 * The second check, made for each address of the destination. Returns NULL if the proxy may connect
 * to it, and otherwise its class, such as "private". `own` says that the address is one of this
 * machine's.
 */
const char *rules_forbid(const struct rules *rules, const struct address *address, uint16_t port,
			 bool own);
