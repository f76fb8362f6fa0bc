/*
 * Serves GET /v1/events: tells each listener how the status that they may see has changed.
 *
 * No part reports its changes. In each round the feed makes the status once, and compares each
 * listener's view of it with the last one that they were sent. So no change can be missed, and a
 * listener who is slow skips rounds and needs no queue. A round follows each pass, and some come
 * by themselves, for what changes without one: an operation's progress, a counter, the time.
 * While nobody listens there are none.
 */
#pragma once

#include "routes/parts.h"

/* The parts must outlive it. */
struct event_feed *event_feed_new(const struct route_parts *parts);
/* Tells the listeners that the reconciler is stopping. */
void event_feed_free(struct event_feed *feed);

/* Has a round follow soon. */
void event_feed_pass(struct event_feed *feed);
