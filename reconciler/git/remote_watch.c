/*
 * Watching a local repository's branches and tags. This only saves waiting for the next poll,
 * so a directory that cannot be watched is passed over.
 */
#include "git/remote_watch.h"

#include <limits.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "git/local_remote.h"

#define HEADS "refs/heads"
#define TAGS "refs/tags"
#define REFTABLE "reftable" /* holds all refs, in a repository of that format */
#define AUDIT_HEADS HEADS "/paddock/audit"

enum {
	EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_TO | IN_MOVED_FROM | IN_CLOSE_WRITE,
	DIRECTORIES_MAX = 4096,
};

struct remote_watch {
	int fd;
	char *top;		  /* the Git directory */
	struct pairs directories; /* watch descriptor -> path from the top, which itself is "" */
};

static bool watch_directory(struct remote_watch *watch, const char *name)
{
	owned(char) path = text_format("%s/%s", watch->top, name);
	int descriptor = watch->directories.count >= DIRECTORIES_MAX ?
				 -1 :
				 inotify_add_watch(watch->fd, path,
						   EVENTS | IN_ONLYDIR | IN_DONT_FOLLOW);
	owned(char) key = text_format("%d", descriptor);

	if (descriptor >= 0)
		pairs_set(&watch->directories, key, name);
	return descriptor >= 0;
}

static bool is_ignored(const char *name)
{
	return text_equal(name, AUDIT_HEADS) || text_ends_with(name, ".lock");
}

/* Watches all below `name`. True if a branch is there already, whose event was then missed. */
static bool watch_branches(struct remote_watch *watch, const char *name)
{
	owned(char) path = text_format("%s/%s", watch->top, name);
	scoped(strings) entries = { 0 };
	scoped(error) ignored = { 0 };
	struct stat status;
	bool found = false;

	if (is_ignored(name) || lstat(path, &status) < 0)
		return false;
	if (!S_ISDIR(status.st_mode))
		return true;
	if (!watch_directory(watch, name) || directory_list(path, &entries, &ignored) < 0)
		return false;
	list_each (entry, &entries) {
		owned(char) below = text_format("%s/%s", name, *entry);

		found |= watch_branches(watch, below);
	}
	return found;
}

int remote_watch_new(const struct remote *remote, struct remote_watch **out, struct error *err)
{
	owned(remote_watch) watch = xalloc(sizeof(*watch));

	watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (watch->fd < 0)
		return error_errno(err, "cannot watch '%s'", remote->shown_url);
	watch->top = remote->local ? local_git_directory(remote->url) : NULL;
	if (!watch->top)
		return error_set(err, FAULT_MISSING, "there is no local repository at '%s'",
				 remote->shown_url);
	if (!watch_directory(watch, ""))
		return error_errno(err, "cannot watch '%s'", watch->top);
	watch_branches(watch, HEADS);
	watch_branches(watch, TAGS);
	watch_directory(watch, REFTABLE);
	*out = take(watch);
	return 0;
}

int remote_watch_fd(const struct remote_watch *watch)
{
	return watch->fd;
}

static bool handle(struct remote_watch *watch, const struct inotify_event *event)
{
	owned(char) key = text_format("%d", event->wd);
	const char *directory = pairs_get(&watch->directories, key);

	if (event->mask & IN_Q_OVERFLOW) {
		watch_branches(watch, HEADS);
		watch_branches(watch, TAGS);
		return true;
	}
	if (event->mask & IN_IGNORED)
		pairs_remove(&watch->directories, key);
	if (!directory || event->len == 0)
		return false;
	if (!*directory)
		return text_equal(event->name, "packed-refs");

	owned(char) name = text_format("%s/%s", directory, event->name);

	return event->mask & IN_ISDIR ? watch_branches(watch, name) : !is_ignored(name);
}

bool remote_watch_changed(struct remote_watch *watch)
{
	_Alignas(struct inotify_event) char events[16 * (sizeof(struct inotify_event) + NAME_MAX)];
	bool changed = false;
	ssize_t size = 0;

	while ((size = TEMP_FAILURE_RETRY(read(watch->fd, events, sizeof(events)))) > 0) {
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const struct inotify_event *)at;

			changed |= handle(watch, event);
			at += sizeof(*event) + event->len;
		}
	}
	return changed;
}

void remote_watch_free(struct remote_watch *watch)
{
	if (!watch)
		return;
	fd_close(&watch->fd);
	free(watch->top);
	pairs_release(&watch->directories);
	free(watch);
}
