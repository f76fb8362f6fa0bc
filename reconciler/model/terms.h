/*
 * A release's terms are the settings that come from outside its own spec: where it was declared,
 * and what its parent and the host's file lay down for it. They are stored under `terms`.
 */
#pragma once

#include "base/buffer.h"
#include "model/origin.h"
#include "spec/stack/stack.h"

struct terms {
	struct origin origin;
	unsigned slice;	  /* from 1; 0 for a stack without `slices` */
	char *own_digest; /* of what it declares itself, without what it inherits */
	bool checkout;	  /* its request asked for one; see model/checkout.h */
	/* It checks a run's merge, so it gets room first, and no other request's builds. */
	bool is_check;

	/* For a child, from its parent's `children` on the main branch. */
	unsigned max;		    /* how many children may run */
	struct capacity shared_cap; /* one ceiling for it and its siblings */
	struct state_choice state;  /* what it gets of its parent's /state */
	struct command on_clone;

	/* With `egress`: the "address:port" entries of the host's limits, which may be private. */
	struct strings private_egress;
	char *url; /* with a published service: the host's pattern, if it has one */
	/* It has been cut down since it was declared, and so equals no declared release. */
	bool restricted;
};

void terms_copy(struct terms *copy, const struct terms *terms);
void terms_release(struct terms *terms);

/* Adds the terms that bear on a stack which already runs, for a digest. */
void terms_describe(const struct terms *terms, struct buffer *into);

/* Writes caps as plain numbers, where a spec writes "512M". */
json_t *capacity_to_numbers(const struct capacity *capacity);

bool state_choice_is_empty(const struct state_choice *choice);
bool state_choice_equal(const struct state_choice *a, const struct state_choice *b);
void state_choice_copy(struct state_choice *copy, const struct state_choice *choice);

extern const struct codec codec_terms;
extern const struct codec codec_capacity;     /* as capacity_to_numbers() writes it */
extern const struct codec codec_state_choice; /* true, or a list of directories */
