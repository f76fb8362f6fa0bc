#include "api/connection_limits.h"

#include <sys/socket.h>

#include "base/text.h"

static struct visitor *find(const struct crowd *crowd, int fd)
{
	list_each (visitor, crowd)
		if (visitor->fd == fd)
			return visitor;
	return NULL;
}

/* With NULL, those that stand. */
static size_t count_of(const struct crowd *crowd, const char *actor)
{
	size_t count = 0;

	list_each (visitor, crowd)
		count += text_equal(visitor->actor, actor);
	return count;
}

static int choose_to_show_out(const struct crowd *crowd, uid_t newcomer)
{
	int oldest = -1;

	list_each (visitor, crowd) {
		if (visitor->actor)
			continue;
		if (visitor->uid == newcomer)
			return visitor->fd;
		if (oldest < 0)
			oldest = visitor->fd;
	}
	return oldest;
}

void crowd_enter(struct crowd *crowd, int fd, uid_t uid)
{
	if (count_of(crowd, NULL) >= CROWD_STANDING_MAX) {
		int chosen = choose_to_show_out(crowd, uid);

		shutdown(chosen, SHUT_RDWR);
		crowd_leave(crowd, chosen);
	}
	*list_add(crowd) = (struct visitor){ fd, uid };
}

void crowd_leave(struct crowd *crowd, int fd)
{
	size_t kept = 0;

	list_each (visitor, crowd)
		if (visitor->fd != fd)
			crowd->items[kept++] = *visitor;
	crowd->count = kept;
}

int crowd_seat(struct crowd *crowd, int fd, const char *actor, struct error *err)
{
	struct visitor *visitor = find(crowd, fd);

	if (!visitor)
		return 0;
	if (count_of(crowd, actor) >= CROWD_SEATS_EACH)
		return error_set(err, FAULT_PASSING, "%s already has %d requests under way", actor,
				 CROWD_SEATS_EACH);
	if (crowd->count - count_of(crowd, NULL) >= CROWD_SEATS_MAX)
		return error_set(err, FAULT_PASSING, "too many requests are under way");
	visitor->actor = actor;
	return 0;
}

void crowd_unseat(struct crowd *crowd, int fd)
{
	const struct visitor *visitor = find(crowd, fd);

	if (!visitor || !visitor->actor)
		return;

	uid_t uid = visitor->uid;

	crowd_leave(crowd, fd);
	crowd_enter(crowd, fd, uid);
}

void crowd_release(struct crowd *crowd)
{
	free(crowd->items);
	*crowd = (struct crowd){ 0 };
}
