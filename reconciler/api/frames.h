/* The frames of a stream (api/stream.h), and a queue of their bytes. */
#pragma once

#include "net/command_packets.h"

/* A higher kind is that of a packet. */
enum frame_kind {
	FRAME_DATA,  /* an empty one only keeps the connection alive */
	FRAME_END,   /* the sender has no more data */
	FRAME_ABORT, /* a refusal in JSON; nothing follows */
};

enum {
	FRAME_HEADER_SIZE = 4, /* the kind, and the length of the rest in three bytes */
	FRAME_PAYLOAD_MAX = PACKET_PAYLOAD_MAX,
	FRAME_MAX = FRAME_HEADER_SIZE + FRAME_PAYLOAD_MAX,
};

struct frame {
	unsigned kind;
	size_t size;
	const char *payload;
};

/* The bytes from `start` to `end` wait. There is room for an abort behind a whole frame. */
struct frame_queue {
	size_t start, end;
	unsigned char bytes[2 * FRAME_MAX];
};

/* How many bytes wait. */
size_t frame_queue_size(const struct frame_queue *queue);
/* Makes a frame of the `size` bytes that are already in their place behind its header. */
void frame_queue_add(struct frame_queue *queue, unsigned kind, size_t size);
/* Returns whether a whole frame waits, or the header of one that is too long ever to do so. */
bool frame_queue_peek(const struct frame_queue *queue, struct frame *frame);
