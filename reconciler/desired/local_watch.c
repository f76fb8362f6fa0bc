#include "desired/local_watch.h"

#include "git/remote_watch.h"

static int on_event(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
		    void *context)
{
	struct local_watch *watch = context;

	if (remote_watch_changed(watch->watch))
		watch->pushed(watch->context);
	return 0;
}

void local_watch_start(struct local_watch *watch, sd_event *events, const struct remote *remote)
{
	scoped(error) ignored = { 0 };

	if (remote->local && !watch->watch &&
	    remote_watch_new(remote, &watch->watch, &ignored) == 0)
		sd_event_add_io(events, &watch->source, remote_watch_fd(watch->watch), EPOLLIN,
				on_event, watch);
}

void local_watch_release(struct local_watch *watch)
{
	sd_event_source_disable_unref(watch->source);
	remote_watch_free(watch->watch);
}
