#include "helpers/egress/lookup.h"

#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <pthread.h>
#include <unistd.h>

#include "base/file.h"
#include "net/own_addresses.h"

_Static_assert(sizeof(struct lookup) <= PIPE_BUF, "an answer must pass a pipe in one piece");

struct lookup_job {
	struct destination destination;
	int answer_fd;
};

static int resolve(const struct destination *destination, struct lookup *lookup)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found = NULL;

	if (!destination->name[0]) {
		lookup->items[lookup->count++].address = destination->address;
		return 0;
	}

	int failure = getaddrinfo(destination->name, NULL, &hints, &found);

	if (failure)
		return failure;
	for (struct addrinfo *at = found; at && lookup->count < LOOKUP_ADDRESSES_MAX;
	     at = at->ai_next)
		if (address_from_socket(at->ai_addr, &lookup->items[lookup->count].address))
			lookup->count++;
	freeaddrinfo(found);
	return lookup->count > 0 ? 0 : EAI_NONAME;
}

static int mark_own(struct lookup *lookup)
{
	scoped(own_addresses) own = { 0 };

	if (own_addresses_read(&own) < 0)
		return EAI_SYSTEM;
	for (size_t i = 0; i < lookup->count; i++)
		lookup->items[i].own = own_addresses_contain(&own, &lookup->items[i].address);
	return 0;
}

static void *answer(void *context)
{
	struct lookup_job *lookup_job = context;
	struct lookup lookup = { 0 };

	lookup.failure = resolve(&lookup_job->destination, &lookup);
	if (!lookup.failure)
		lookup.failure = mark_own(&lookup);
	/* This fails only if nobody waits any more. */
	fd_write_all(lookup_job->answer_fd, &lookup, sizeof(lookup));
	fd_close(&lookup_job->answer_fd);
	free(lookup_job);
	return NULL;
}

int lookup_start(const struct destination *destination)
{
	int ends[2];
	pthread_t thread;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	struct lookup_job *lookup_job = xalloc(sizeof(*lookup_job));

	*lookup_job = (struct lookup_job){ *destination, ends[1] };
	/* An IP address needs no thread, which would count against the stack's cap on tasks. */
	if (!destination->name[0]) {
		answer(lookup_job);
		return ends[0];
	}

	int failure = pthread_create(&thread, NULL, answer, lookup_job);

	if (failure) {
		free(lookup_job);
		fd_close(&ends[0]);
		fd_close(&ends[1]);
		errno = failure;
		return -1;
	}
	pthread_detach(thread);
	return ends[0];
}

void lookup_finish(int fd, struct lookup *lookup)
{
	if (read(fd, lookup, sizeof(*lookup)) != sizeof(*lookup))
		*lookup = (struct lookup){ .failure = EAI_SYSTEM };
}
