#include "net/body.h"

#include <assert.h>
#include <ctype.h>

#include "base/memory.h"

static enum body_state after_size_line(const struct body *body)
{
	return body->left > 0 ? BODY_CHUNK_DATA : BODY_TRAILER_START;
}

static enum body_state read_size(struct body *body, unsigned char byte)
{
	if (!isxdigit(byte))
		return byte == '\n' ? after_size_line(body) : BODY_CHUNK_EXTENSION;
	if (body->left > UINT64_MAX / 16)
		return BODY_OVER;
	body->left = body->left * 16 +
		     (unsigned)(isdigit(byte) ? byte - '0' : tolower(byte) - 'a' + 10);
	return BODY_CHUNK_SIZE;
}

/* One byte of what surrounds the data of chunks. */
static enum body_state read_framing(struct body *body, unsigned char byte)
{
	switch (body->state) {
	case BODY_CHUNK_SIZE:
		return read_size(body, byte);
	case BODY_CHUNK_EXTENSION:
		return byte == '\n' ? after_size_line(body) : BODY_CHUNK_EXTENSION;
	case BODY_CHUNK_END:
		if (byte == '\r')
			return BODY_CHUNK_END;
		return byte == '\n' ? BODY_CHUNK_SIZE : BODY_OVER;
	case BODY_TRAILER_START:
		if (byte == '\r')
			return BODY_TRAILER_START;
		return byte == '\n' ? BODY_OVER : BODY_TRAILER;
	case BODY_TRAILER:
		return byte == '\n' ? BODY_TRAILER_START : BODY_TRAILER;
	case BODY_OVER:
	case BODY_ENDLESS:
	case BODY_COUNTED:
	case BODY_CHUNK_DATA:
		break;
	}
	assert(!"body_take() handles the states that have no framing");
	return BODY_OVER;
}

size_t body_take(struct body *body, const char *bytes, size_t size)
{
	size_t taken = 0;

	if (body->state == BODY_ENDLESS)
		return size;
	while (taken < size && body->state != BODY_OVER) {
		if (body->state != BODY_COUNTED && body->state != BODY_CHUNK_DATA) {
			body->state = read_framing(body, (unsigned char)bytes[taken++]);
			continue;
		}

		size_t part = MIN(size - taken, body->left);

		taken += part;
		body->left -= part;
		if (body->left == 0)
			body->state = body->state == BODY_COUNTED ? BODY_OVER : BODY_CHUNK_END;
	}
	return taken;
}
