#include "api/anonymous.h"

#include <sys/socket.h>

static int choose_to_close(const struct anonymous *anonymous, uid_t uid)
{
	for (size_t i = 0; i < anonymous->count; i++)
		if (anonymous->items[i].uid == uid)
			return anonymous->items[i].fd;
	return anonymous->items[0].fd;
}

void anonymous_add(struct anonymous *anonymous, int fd, uid_t uid)
{
	if (anonymous->count == ANONYMOUS_MAX) {
		int chosen = choose_to_close(anonymous, uid);

		shutdown(chosen, SHUT_RDWR);
		anonymous_remove(anonymous, chosen);
	}
	anonymous->items[anonymous->count++] = (struct anonymous_connection){ fd, uid };
}

bool anonymous_remove(struct anonymous *anonymous, int fd)
{
	size_t before = anonymous->count;

	anonymous->count = 0;
	for (size_t i = 0; i < before; i++)
		if (anonymous->items[i].fd != fd)
			anonymous->items[anonymous->count++] = anonymous->items[i];
	return anonymous->count < before;
}
