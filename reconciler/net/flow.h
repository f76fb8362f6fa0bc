/* Copies one direction of a proxied connection, between non-blocking sockets. */
#pragma once

#include "base/buffer.h"

struct flow {
	struct buffer raw;     /* read, and not yet looked at */
	struct buffer pending; /* to be written */
	bool ended;	       /* nothing more will be pending */
	bool shut;	       /* the receiver knows that, or is gone */
};

/*
 * A flow reads only when it has written everything, which bounds its memory and slows a fast
 * sender.
 */
bool flow_wants_input(const struct flow *flow);
bool flow_has_output(const struct flow *flow);

/* Adds to `raw` what has arrived. False if the socket has failed. */
bool flow_read(struct flow *flow, int from);
/* Makes the first `size` raw bytes pending, and drops the rest. */
void flow_pass(struct flow *flow, size_t size);
/*
 * Writes as much as the socket takes, and shuts its sending side down after the last byte. Returns
 * false if the socket has failed.
 */
bool flow_write(struct flow *flow, int to);
/*
 * From here on, what is read is dropped. Closing a socket with unread input would reset it, and
 * could destroy an answer that is on its way.
 */
void flow_discard(struct flow *flow);
void flow_release(struct flow *flow);

/* Makes the socket's close() a reset, so that its peer cannot take a part for the whole. */
void flow_reset_on_close(int fd);
/* Each end has already decided when to send, so waiting for more bytes would only add delay. */
void flow_disable_nagle(int fd);
