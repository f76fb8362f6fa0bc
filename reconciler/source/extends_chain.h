/* Follows `extends` from one document to the next, across the spec files of a commit. */
#pragma once

#include "source/spec_file.h"

/* A document that has `extends`, or that `extends` can name. It borrows from its file. */
struct extends_link {
	const struct spec_file *file;
	const char *name, *extends;
	const struct yaml_node *root;
	struct spec_size size;
	bool valid;
	bool is_template;
};

/* Every document by name. It borrows from the files. */
struct extends_index {
	struct map by_name;    /* of struct namesakes */
	struct map unreadable; /* default name -> a struct spec_file that did not parse */
	struct strings names;
	unsigned suggestions; /* made so far */
};

struct extends_chain {
	struct extends_link *items; /* the document itself, then what it extends, and so on */
	size_t count;
	bool complete; /* it ends at a document that extends nothing */
	/* Why it cannot be used. All chains that share a fault give the same problem for it. */
	struct problems problems;
};

void extends_index_fill(struct extends_index *index, const struct spec_files *files);
void extends_index_release(struct extends_index *index);

void extends_chain_follow(struct extends_index *index, const struct spec_file *file,
			  const struct layer *layer, struct extends_chain *chain);
/* Adds a problem at the `extends` of one of its links, and returns that. */
struct problem *extends_chain_refuse(struct extends_chain *chain, const struct extends_link *link,
				     const char *format, ...) PRINTF_LIKE(3);
void extends_chain_release(struct extends_chain *chain);
