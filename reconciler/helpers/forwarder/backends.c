#include "helpers/forwarder/backends.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "helpers/forwarder/client_group.h"
#include "supervision/lock.h"

enum { REFUSAL_PAUSE_MS = 20 };

static struct backend *find(const struct backends *backends, const char *name)
{
	list_each (backend, backends)
		if (text_equal((*backend)->name, name))
			return *backend;
	return NULL;
}

static void open_missing(struct backends *backends, const struct strings *names)
{
	list_each (name, names) {
		int file = find(backends, *name) ? -1 : open(*name, O_RDONLY | O_CLOEXEC);

		if (file < 0)
			continue;

		struct backend *backend = xalloc(sizeof(*backend));

		*backend = (struct backend){ text_copy(*name), file, .port = backends->port };
		instance_file_read(file, &backend->state);
		*list_add(backends) = backend;
	}
}

static void read_again(struct backend *backend)
{
	struct stat status;

	if (fstat(backend->file, &status) < 0 || status.st_nlink == 0)
		text_set(&backend->name, NULL);
	instance_file_read(backend->file, &backend->state);
}

void backends_use_link(struct backends *backends, int64_t hold_s)
{
	backends->internal = true;
	backends->route.hold_s = hold_s;
	backends->link = xalloc(sizeof(*backends->link));
	*backends->link = (struct backend){ .file = -1, .is_link = true };
}

void backends_refresh(struct backends *backends)
{
	if (backends->link)
		return;
	route_read(backends->route_path, &backends->route);
	/* Go backwards, because a removed backend is replaced by the last one. */
	for (size_t i = backends->count; i-- > 0;) {
		struct backend *backend = backends->items[i];

		read_again(backend);
		if (backend->name || backend->connections > 0)
			continue;
		fd_close(&backend->file);
		free(backend);
		backends->items[i] = backends->items[--backends->count];
	}
	open_missing(backends, &backends->route.serving);
	if (backends->internal)
		open_missing(backends, &backends->route.candidates);
}

static const struct strings *names_for(const struct backends *backends, int client)
{
	const struct route *route = &backends->route;

	if (!backends->internal || route->candidates.count == 0)
		return &route->serving;

	owned(char) group = text_format("%" PRIu64, client_group_of(client));

	return strings_contain(&route->bystanders, group) ? &route->serving : &route->candidates;
}

/* The state is read after the lock is taken, as supervision/lock.h explains. */
static bool join(struct backend *backend)
{
	if (!instance_takes_connections(&backend->state) ||
	    clock_left_ms(backend->refused_until_ms) > 0)
		return false;
	backend->connections++;
	lock_take(backend->file);
	if (instance_file_read(backend->file, &backend->state) &&
	    instance_takes_connections(&backend->state))
		return true;
	backend_leave(backend);
	return false;
}

struct backend *backends_choose(struct backends *backends, int client)
{
	if (backends->link)
		return clock_left_ms(backends->link->refused_until_ms) > 0 ? NULL : backends->link;

	const struct strings *names = names_for(backends, client);

	for (size_t tries = 0; tries < names->count; tries++) {
		struct backend *backend = find(backends,
					       names->items[backends->turn++ % names->count]);

		if (backend && join(backend))
			return backend;
	}
	return NULL;
}

void backend_leave(struct backend *backend)
{
	if (!backend->is_link && --backend->connections == 0)
		lock_drop(backend->file);
}

void backend_note_refusal(struct backend *backend)
{
	backend->refused_until_ms = clock_monotonic_ms() + REFUSAL_PAUSE_MS;
}

bool backends_is_retired(const struct backends *backends, const struct backend *backend)
{
	const struct route *route = &backends->route;

	/* The forwarder at the link's other end drains the connections. */
	if (backend->is_link)
		return false;
	return !backend->name || !instance_takes_connections(&backend->state) ||
	       !(strings_contain(&route->serving, backend->name) ||
		 (backends->internal && strings_contain(&route->candidates, backend->name)));
}

bool backends_have_any_ready(const struct backends *backends)
{
	list_each (backend, backends)
		if (!backends_is_retired(backends, *backend))
			return true;
	return false;
}

void backends_release_unneeded(struct backends *backends)
{
	list_each (item, backends) {
		struct backend *backend = *item;

		if (!backend->needed && backend->connections > 0 &&
		    backends_is_retired(backends, backend))
			lock_drop(backend->file);
		backend->needed = false;
	}
}
