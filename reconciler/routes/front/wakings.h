/*
 * Wakes stacks for visitors who get a page in place of a connection. A connection would keep its
 * stack awake; here the reconciler does that, until the page has had time to refresh.
 */
#pragma once

#include "loop/alarm.h"
#include "node/node.h"

struct wakings {
	const struct node *node;
	struct map by_stack; /* name -> struct waking */
	struct alarm next_end;
};

/* It must stay where it is until it is released. */
void wakings_init(struct wakings *wakings, sd_event *events, const struct node *node);
void wakings_release(struct wakings *wakings);

void wakings_add(struct wakings *wakings, const char *stack);
