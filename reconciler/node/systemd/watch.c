/*
 * systemd's signals only tell which stacks to ask about; what is believed always comes from an
 * answer. One survey runs at a time, and all that is signalled meanwhile shares the next.
 */
#include "node/systemd/watch.h"

#include "base/text.h"
#include "node/systemd/host_private.h"
#include "node/systemd/names.h"
#include "node/systemd/survey.h"

/* A survey of a stack that is starting takes time from it, so signals are let pile up. */
enum { GATHER_US = 2000, BUSY_US = 250000, RETRY_US = 500000, ACCURACY_US = 1000 };

/* The stacks that a survey is about. */
struct scope {
	bool all;
	struct strings stacks;
};

struct watch {
	struct host *host;
	watch_handler *changed;
	void *context;
	struct observed observed;
	bool lost;
	struct strings busy; /* the stacks that an executor is working on */

	sd_bus_slot *signals;
	sd_event_source *timer; /* starts the next survey */
	struct survey *survey;
	struct scope asked, waiting;
};

static void scope_release(struct scope *scope)
{
	strings_release(&scope->stacks);
	scope->all = false;
}

static void schedule(struct watch *watch, uint64_t delay_us)
{
	uint64_t now_us = 0, due_us = 0;

	sd_event_now(sd_event_source_get_event(watch->timer), CLOCK_MONOTONIC, &now_us);
	sd_event_source_get_time(watch->timer, &due_us);
	if (watch->survey ||
	    (sd_event_source_get_enabled(watch->timer, NULL) > 0 && due_us <= now_us + delay_us))
		return;
	sd_event_source_set_time(watch->timer, now_us + delay_us);
	sd_event_source_set_enabled(watch->timer, SD_EVENT_ONESHOT);
}

static void mark_stale(struct watch *watch, const char *stack)
{
	if (!stack) {
		watch->observed.known = false;
		watch->waiting.all = true;
		return;
	}
	if (!map_get(&watch->observed.stacks, stack))
		map_put(&watch->observed.stacks, stack, xalloc(sizeof(struct observed_stack)));

	struct observed_stack *seen = map_get(&watch->observed.stacks, stack);

	seen->stale = true;
	if (!strings_contain(&watch->waiting.stacks, stack))
		strings_add(&watch->waiting.stacks, stack);
}

static void schedule_waiting(struct watch *watch)
{
	bool urgent = watch->waiting.all;

	list_each (name, &watch->waiting.stacks)
		urgent = urgent || !strings_contain(&watch->busy, *name);
	if (urgent || watch->waiting.stacks.count > 0)
		schedule(watch, urgent ? GATHER_US : BUSY_US);
}

void watch_refresh(struct watch *watch, const char *stack)
{
	mark_stale(watch, stack);
	schedule_waiting(watch);
}

void watch_set_busy(struct watch *watch, const char *stack, bool busy)
{
	strings_remove(&watch->busy, stack);
	if (busy)
		strings_add(&watch->busy, stack);
	else
		watch_refresh(watch, stack);
}

static void accept_answers(struct watch *watch, const struct scope *asked, struct map *answers)
{
	struct map *stacks = &watch->observed.stacks;

	if (asked->all) {
		struct map old = *stacks;

		*stacks = *answers;
		*answers = old;
		watch->observed.known = !watch->waiting.all;
	} else {
		list_each (name, &asked->stacks) {
			struct observed_stack *new = map_remove(answers, *name);
			struct observed_stack *old = new ? map_put(stacks, *name, new) :
							   map_remove(stacks, *name);

			if (old)
				observed_stack_free(old);
		}
	}
	/* What changed after the question was asked is still not known. */
	list_each (name, &watch->waiting.stacks)
		mark_stale(watch, *name);
}

static void on_survey(struct map *answers, void *context)
{
	struct watch *watch = context;
	scoped(scope) asked = watch->asked;

	watch->asked = (struct scope){ 0 };
	survey_free(take(watch->survey));
	if (!answers) {
		mark_stale(watch, NULL);
		schedule(watch, watch->lost ? 0 : RETRY_US);
		return;
	}
	accept_answers(watch, &asked, answers);
	schedule_waiting(watch);
	if (asked.all && watch->observed.known)
		watch->changed(NULL, watch->context);
	list_each (name, &asked.stacks)
		if (!asked.all && observed_is_current(&watch->observed, *name))
			watch->changed(*name, watch->context);
}

static int on_timer(sd_event_source *timer, uint64_t now_us, void *context)
{
	struct watch *watch = context;

	(void)timer, (void)now_us;
	if (watch->lost) {
		/* From here and last of all, so that the handler may free the watch. */
		watch->changed(NULL, watch->context);
		return 0;
	}
	watch->asked = watch->waiting;
	watch->waiting = (struct scope){ 0 };
	if (watch->asked.all)
		strings_release(&watch->asked.stacks);
	watch->survey = survey_start(watch->host, &watch->asked.stacks, on_survey, watch);
	if (!watch->survey)
		on_survey(NULL, watch);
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
		sd_bus_path_decode(sd_bus_message_get_path(signal), SYSTEMD_PATH "/unit", &decoded);
	return named ? text_copy(named) : decoded;
}

static int on_signal(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	struct watch *watch = context;
	owned(char) unit = unit_of_signal(signal);
	owned(char) network_of = unit ? unit_name_to_stack_of_network(unit) : NULL;
	scoped(unit_name) name = { 0 };

	(void)unused;
	if (sd_bus_message_is_signal(signal, "org.freedesktop.DBus.Local", "Disconnected")) {
		watch->lost = true;
		sd_event_source_set_enabled(watch->timer, SD_EVENT_OFF);
		watch_refresh(watch, NULL);
	} else if (unit && unit_name_parse(unit, &name)) {
		watch_refresh(watch, name.stack);
	} else if (network_of) {
		watch_refresh(watch, network_of);
	}
	return 0;
}

static int attach(struct watch *watch, sd_event *loop)
{
	sd_bus *bus = host_bus(watch->host);
	int result = sd_event_add_time_relative(loop, &watch->timer, CLOCK_MONOTONIC, 0,
						ACCURACY_US, on_timer, watch);

	if (result >= 0)
		result = sd_bus_add_filter(bus, &watch->signals, on_signal, watch);
	if (result >= 0)
		result = sd_bus_call_method_async(bus, NULL, SYSTEMD_SERVICE, SYSTEMD_PATH,
						  SYSTEMD_MANAGER, "Subscribe", NULL, NULL, "");
	return result < 0 ? result : sd_bus_attach_event(bus, loop, SD_EVENT_PRIORITY_NORMAL);
}

int watch_new(struct host *host, sd_event *loop, watch_handler *changed, void *context,
	      struct watch **out, struct error *err)
{
	struct watch *watch = xalloc(sizeof(*watch));

	*watch = (struct watch){
		.host = host, .changed = changed, .context = context, .waiting.all = true
	};

	int result = attach(watch, loop);

	if (result < 0) {
		watch_free(watch);
		return error_code(err, -result, "cannot watch systemd");
	}
	*out = watch;
	return 0;
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	survey_free(watch->survey);
	sd_bus_slot_unref(watch->signals);
	sd_bus_detach_event(host_bus(watch->host));
	sd_event_source_disable_unref(watch->timer);
	strings_release(&watch->busy);
	scope_release(&watch->asked);
	scope_release(&watch->waiting);
	observed_release(&watch->observed);
	free(watch);
}

const struct observed *watch_observed(const struct watch *watch)
{
	return &watch->observed;
}

bool watch_lost(const struct watch *watch)
{
	return watch->lost;
}
