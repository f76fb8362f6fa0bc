/*
 * Delivers notifications. Each target gets its own in order and one at a time, from a
 * paddock-forge process of its own, so a target that is down delays no other. A failure shows as
 * TROUBLE_NOTIFY, and is tried again.
 */
#pragma once

#include "ledger/setup.h"
#include "loop/loop.h"
#include "notify/notification.h"
#include "status/state_file.h"

enum { OUTBOX_MAX = 1000, OUTBOX_KEEP_S = 24 * 3600 };

/*
 * `queue` holds what has yet to be delivered, and is part of what `file` stores. The outbox starts
 * on what is in it. All of the arguments must outlive the outbox.
 */
struct outbox *outbox_new(struct loop *loop, const struct setup *setup, struct notifications *queue,
			  struct state_file *file);
/* A delivery that is under way is cut short, and stays in the queue. */
void outbox_free(struct outbox *outbox);
/* Moves the notifications to the queue, for every target. Nothing is sent before the loop turns. */
void outbox_add(struct outbox *outbox, struct notifications *news);
