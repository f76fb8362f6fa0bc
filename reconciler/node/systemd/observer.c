/*
 * systemd's signals are used only to learn which stacks to ask about. The observed state always
 * comes from the answer to a query. One query runs at a time, and the next one covers all the
 * stacks that were signalled meanwhile.
 */
#include "node/systemd/observer.h"

#include <assert.h>

#include "base/text.h"
#include "node/systemd/manager.h"
#include "node/systemd/unit_name.h"
#include "node/systemd/unit_query.h"

/* A query slows down a stack that is starting, so signals are gathered for a while first. */
enum { GATHER_US = 2000, BUSY_US = 250000, RETRY_US = 500000, ACCURACY_US = 1000 };

/* The stacks that a query is about. */
struct stack_set {
	bool all;
	struct strings stacks;
};

struct observer {
	struct host *host;
	observer_supplement *supplement;
	observer_handler *changed;
	void *context;
	struct observed observed;
	bool lost;
	struct strings busy; /* the stacks that an order is working on */

	sd_bus_slot *signals;
	sd_event_source *timer; /* starts the next query */
	struct unit_query *query;
	struct stack_set asked, waiting;
};

static void stack_set_release(struct stack_set *stack_set)
{
	strings_release(&stack_set->stacks);
	stack_set->all = false;
}

static void schedule(struct observer *observer, uint64_t delay_us)
{
	uint64_t now_us = 0, due_us = 0;

	sd_event_now(sd_event_source_get_event(observer->timer), CLOCK_MONOTONIC, &now_us);
	sd_event_source_get_time(observer->timer, &due_us);
	if (observer->query ||
	    (sd_event_source_get_enabled(observer->timer, NULL) > 0 && due_us <= now_us + delay_us))
		return;
	sd_event_source_set_time(observer->timer, now_us + delay_us);
	sd_event_source_set_enabled(observer->timer, SD_EVENT_ONESHOT);
}

static void mark_stale(struct observer *observer, const char *stack)
{
	if (!stack) {
		observer->observed.known = false;
		observer->waiting.all = true;
		return;
	}
	if (!map_get(&observer->observed.stacks, stack))
		map_put(&observer->observed.stacks, stack, xalloc(sizeof(struct observed_stack)));

	struct observed_stack *seen = map_get(&observer->observed.stacks, stack);

	seen->stale = true;
	strings_add_once(&observer->waiting.stacks, stack);
}

static void schedule_waiting(struct observer *observer)
{
	bool urgent = observer->waiting.all;

	list_each (name, &observer->waiting.stacks)
		urgent = urgent || !strings_contain(&observer->busy, *name);
	if (urgent || observer->waiting.stacks.count > 0)
		schedule(observer, urgent ? GATHER_US : BUSY_US);
}

void observer_refresh(struct observer *observer, const char *stack)
{
	mark_stale(observer, stack);
	schedule_waiting(observer);
}

void observer_set_busy(struct observer *observer, const char *stack, bool busy)
{
	strings_remove(&observer->busy, stack);
	if (busy)
		strings_add(&observer->busy, stack);
	else
		observer_refresh(observer, stack);
}

static void accept_answers(struct observer *observer, const struct stack_set *asked,
			   struct map *answers)
{
	struct map *stacks = &observer->observed.stacks;

	if (asked->all) {
		struct map old = *stacks;

		*stacks = *answers;
		*answers = old;
		observer->observed.known = !observer->waiting.all;
	} else {
		list_each (name, &asked->stacks) {
			struct observed_stack *new = map_remove(answers, *name);
			struct observed_stack *old = new ? map_put(stacks, *name, new) :
							   map_remove(stacks, *name);

			if (old)
				observed_stack_free(old);
		}
	}
	/* A stack that changed after the query was sent is still stale. */
	list_each (name, &observer->waiting.stacks)
		mark_stale(observer, *name);
}

static void on_answers(struct map *answers, void *context)
{
	struct observer *observer = context;
	scoped(stack_set) asked = observer->asked;

	observer->asked = (struct stack_set){ 0 };
	unit_query_free(take(observer->query));
	if (!answers) {
		mark_stale(observer, NULL);
		schedule(observer, observer->lost ? 0 : RETRY_US);
		return;
	}
	list_each (entry, answers)
		if (observer->supplement)
			observer->supplement(entry->key, entry->value, observer->context);
	accept_answers(observer, &asked, answers);
	schedule_waiting(observer);
	if (asked.all && observer->observed.known)
		observer->changed(NULL, observer->context);
	list_each (name, &asked.stacks)
		if (!asked.all && observed_is_current(&observer->observed, *name))
			observer->changed(*name, observer->context);
}

static int on_timer(sd_event_source *timer, uint64_t now_us, void *context)
{
	struct observer *observer = context;

	(void)timer, (void)now_us;
	if (observer->lost) {
		/*
		 * This is done from the timer, and last, so that the handler may free the observer.
		 */
		observer->changed(NULL, observer->context);
		return 0;
	}
	assert(!observer->query);
	observer->asked = observer->waiting;
	observer->waiting = (struct stack_set){ 0 };
	if (observer->asked.all)
		strings_release(&observer->asked.stacks);
	observer->query = unit_query_start(observer->host, &observer->asked.stacks, on_answers,
					   observer);
	if (!observer->query)
		on_answers(NULL, observer);
	return 0;
}

/* The unit that a signal is about, for the caller to free, or NULL. */
static char *unit_of_signal(sd_bus_message *signal)
{
	const char *named = NULL;
	char *decoded = NULL;

	if (sd_bus_message_is_signal(signal, SYSTEMD_MANAGER, "JobNew") ||
	    sd_bus_message_is_signal(signal, SYSTEMD_MANAGER, "JobRemoved"))
		sd_bus_message_read(signal, "uos", NULL, NULL, &named);
	else if (sd_bus_message_is_signal(signal, SYSTEMD_MANAGER, "UnitRemoved"))
		sd_bus_message_read(signal, "s", &named);
	else if (sd_bus_message_is_signal(signal, NULL, "PropertiesChanged"))
		sd_bus_path_decode(sd_bus_message_get_path(signal), SYSTEMD_UNIT_PATH, &decoded);
	return named ? text_copy(named) : decoded;
}

static int on_signal(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	struct observer *observer = context;
	owned(char) unit = unit_of_signal(signal);
	owned(char) held = unit ? unit_name_to_stack_of_holder(unit) : NULL;
	scoped(unit_name) name = { 0 };

	(void)unused;
	if (sd_bus_message_is_signal(signal, "org.freedesktop.DBus.Local", "Disconnected")) {
		observer->lost = true;
		sd_event_source_set_enabled(observer->timer, SD_EVENT_OFF);
		observer_refresh(observer, NULL);
	} else if (unit && unit_name_parse(unit, &name)) {
		observer_refresh(observer, name.stack);
	} else if (held) {
		observer_refresh(observer, held);
	}
	return 0;
}

static int attach(struct observer *observer, sd_event *loop)
{
	sd_bus *bus = host_bus(observer->host);
	int result = sd_event_add_time_relative(loop, &observer->timer, CLOCK_MONOTONIC, 0,
						ACCURACY_US, on_timer, observer);

	if (result >= 0)
		result = sd_bus_add_filter(bus, &observer->signals, on_signal, observer);
	if (result >= 0)
		result = sd_bus_call_method_async(bus, NULL, SYSTEMD_SERVICE, SYSTEMD_PATH,
						  SYSTEMD_MANAGER, "Subscribe", NULL, NULL, "");
	/*
	 * Otherwise the end of the loop would flush the bus, and wait for a systemd that is stuck.
	 */
	if (result >= 0)
		result = sd_bus_set_close_on_exit(bus, false);
	return result < 0 ? result : sd_bus_attach_event(bus, loop, SD_EVENT_PRIORITY_NORMAL);
}

int observer_new(struct host *host, sd_event *loop, observer_supplement *supplement,
		 observer_handler *changed, void *context, struct observer **out, struct error *err)
{
	struct observer *observer = xalloc(sizeof(*observer));

	*observer = (struct observer){ .host = host,
				       .supplement = supplement,
				       .changed = changed,
				       .context = context,
				       .waiting.all = true };

	int result = attach(observer, loop);

	if (result < 0) {
		observer_free(observer);
		return error_code(err, -result, "cannot watch systemd");
	}
	*out = observer;
	return 0;
}

void observer_free(struct observer *observer)
{
	if (!observer)
		return;
	unit_query_free(observer->query);
	sd_bus_slot_unref(observer->signals);
	sd_bus_detach_event(host_bus(observer->host));
	sd_event_source_disable_unref(observer->timer);
	strings_release(&observer->busy);
	stack_set_release(&observer->asked);
	stack_set_release(&observer->waiting);
	observed_release(&observer->observed);
	free(observer);
}

const struct observed *observer_observed(const struct observer *observer)
{
	return &observer->observed;
}

bool observer_lost(const struct observer *observer)
{
	return observer->lost;
}
