#include "api/frames.h"

#include <netinet/in.h>
#include <string.h>

size_t frame_queue_size(const struct frame_queue *queue)
{
	return queue->end - queue->start;
}

void frame_queue_add(struct frame_queue *queue, unsigned kind, size_t size)
{
	const uint32_t header = htonl((uint32_t)kind << 24 | (uint32_t)size);

	memcpy(queue->bytes + queue->end, &header, FRAME_HEADER_SIZE);
	queue->end += FRAME_HEADER_SIZE + size;
}

bool frame_queue_peek(const struct frame_queue *queue, struct frame *frame)
{
	uint32_t header = 0;

	if (frame_queue_size(queue) < FRAME_HEADER_SIZE)
		return false;
	memcpy(&header, queue->bytes + queue->start, FRAME_HEADER_SIZE);
	*frame = (struct frame){ ntohl(header) >> 24, ntohl(header) & 0xffffff,
				 (const char *)queue->bytes + queue->start + FRAME_HEADER_SIZE };
	return frame->size > FRAME_PAYLOAD_MAX ||
	       frame_queue_size(queue) >= FRAME_HEADER_SIZE + frame->size;
}
