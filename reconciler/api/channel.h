/*
 * One end of the socket pair that carries the messages of api/messages.h, in order and without
 * blocking. What the socket has no room for waits in a queue.
 */
#pragma once

#include <systemd/sd-event.h>

#include "api/messages.h"

struct channel_options {
	/*
	 * Without this, the other end cannot make this one use much memory: a message's size is
	 * bounded, descriptors are dropped, and nothing is read while the queue holds anything.
	 */
	bool trusts_peer;
	/* Called from the loop when there is something for channel_receive(). It may free. */
	void (*readable)(void *context);
	void *context;
};

struct channel;

/* Takes the socket, also if it fails. */
int channel_new(sd_event *events, int fd, const struct channel_options *options,
		struct channel **out, struct error *err);
void channel_free(struct channel *channel);

/*
 * Takes the message's fields and its descriptor, and copies its payload. If the message cannot be
 * sent, channel_receive() reports the end of the channel.
 */
void channel_send(struct channel *channel, struct api_message message);
/* Returns 1 with a message, 0 if none is complete yet, or -1 at the end or on a malformed one. */
int channel_receive(struct channel *channel, struct api_message *out, struct error *err);

/* These two block, so they are for before and after the loop. Each first empties the queue. */

/* Waits for one message. */
int channel_await(struct channel *channel, int64_t deadline_ms, struct api_message *out,
		  struct error *err);
/* Tells the other end that nothing more will come, and waits for it to close. */
void channel_finish(struct channel *channel, int64_t deadline_ms);
