/* Parses YAML, and therefore JSON, into trees of nodes, within the bounds of limits.h. */
#pragma once

#include "spec/yaml/yaml_node.h"

struct trees {
	struct tree {
		struct yaml_node *root;
		bool flawed; /* a problem was reported in it; what remains can still be checked */
	} * items;
	size_t count;
};

/*
 * Adds a tree for each document that is not empty, with aliases and `<<` resolved.
 * After a syntax error or at a limit it adds none at all, and returns -1.
 */
int trees_parse(const char *bytes, size_t size, struct trees *trees, struct report *report);
/* The same, but it accepts these tags too. They end with NULL, and must outlive the trees. */
int trees_parse_tagged(const char *bytes, size_t size, const char *const *tags, struct trees *trees,
		       struct report *report);
void trees_release(struct trees *trees);
