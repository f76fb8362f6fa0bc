#include "node/file_observer.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/sandbox/directory.h"
#include "supervision/instance_file.h"
#include "supervision/traffic.h"

struct file_observer {
	const struct host *host;
	sd_event *loop;
	file_observer_handler *used;
	void *context;
	struct map watches; /* a sleeping stack's name -> struct watch */
};

struct watch {
	struct file_observer *observer;
	char *stack;
	sd_event_source *source;
};

static void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	sd_event_source_disable_unref(watch->source);
	free(watch->stack);
	free(watch);
}

/* A watch is for one event. The observation that follows sets another if the stack still sleeps. */
static int on_touch(sd_event_source *source UNUSED, const struct inotify_event *event UNUSED,
		    void *context)
{
	struct watch *watch = context;
	struct file_observer *observer = watch->observer;

	observer->used(watch->stack, observer->context);
	watch_free(map_remove(&observer->watches, watch->stack));
	return 0;
}

static bool start_watch(struct file_observer *observer, const char *stack, const char *traffic)
{
	owned(char) path = text_format("%s/" TRAFFIC_ACTIVITY, traffic);
	struct watch *watch = xalloc(sizeof(*watch));

	*watch = (struct watch){ observer, text_copy(stack) };
	map_put(&observer->watches, stack, watch);

	int result = sd_event_add_inotify(observer->loop, &watch->source, path, IN_ATTRIB, on_touch,
					  watch);

	if (result < 0 && result != -ENOENT)
		log_warning("stack %s cannot sleep, since its use cannot be watched: %s", stack,
			    strerror(-result));
	return result >= 0;
}

/* The watch comes before the look, so that no use falls between the two. */
static struct activity observe_activity(struct file_observer *observer, const char *stack,
					const char *traffic)
{
	watch_free(map_remove(&observer->watches, stack));

	bool asleep = activity_is_asleep(traffic);
	bool is_watched = asleep && start_watch(observer, stack, traffic);
	struct activity activity = activity_read(traffic);

	activity.asleep = asleep;
	activity.in_use = activity.in_use || (asleep && !is_watched);
	return activity;
}

static void observe_instance(const char *traffic, struct instance *instance)
{
	owned(char) path = text_format("%s/%s", traffic, instance->unit);
	struct instance_status state;

	if (instance->role != ROLE_MAIN || !instance_file_load(path, &state))
		return;
	instance->port = state.port;
	instance->unhealthy = state.unhealthy;
	instance->unhealthy_at = state.unhealthy_at;
	instance->unhealthy_cause = state.unhealthy_at ? text_one_line(state.cause) : NULL;
	/* From its stop until its restart there is only the launcher. */
	if (state.unhealthy && state.stopping)
		instance->pid = 0;
}

static void observe_cron(const struct host *host, const char *stack, struct map *histories)
{
	owned(char) incarnation = sandbox_incarnation(host, stack);
	owned(char) all = incarnation ?
				  layout_stack_path(host_data_dir(host), incarnation, STACK_CRON) :
				  NULL;
	scoped(strings) services = { 0 };
	scoped(error) ignored = { 0 };

	if (all)
		directory_list(all, &services, &ignored);
	list_each (service, &services) {
		owned(char) path = text_format("%s/%s", all, *service);
		struct cron_history *history = xalloc(sizeof(*history));

		*history = cron_file_load(path);
		map_put(histories, *service, history);
	}
}

void file_observer_add(struct file_observer *observer, const char *stack,
		       struct observed_stack *seen)
{
	owned(char) traffic = sandbox_traffic(observer->host, stack);

	if (seen->sandbox == SANDBOX_ABSENT && sandbox_is_outdated(observer->host, stack))
		seen->sandbox = SANDBOX_OUTDATED;
	seen->activity = observe_activity(observer, stack, traffic);
	list_each (instance, &seen->instances)
		observe_instance(traffic, instance);
	observe_cron(observer->host, stack, &seen->cron);
}

struct file_observer *file_observer_new(const struct host *host, sd_event *loop,
					file_observer_handler *used, void *context)
{
	struct file_observer *observer = xalloc(sizeof(*observer));

	*observer = (struct file_observer){ host, loop, used, context };
	return observer;
}

void file_observer_free(struct file_observer *observer)
{
	if (observer)
		map_release_with(&observer->watches, watch_free);
	free(observer);
}
