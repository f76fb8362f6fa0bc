#include "node/stopping/expiry.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "node/sandbox/directory.h"
#include "node/systemd/definition.h"

/*
 * The name has no dash after "paddock", so the unit does not match the stack's pattern.
 */
#define UNIT "paddock_expiry@%s"

static int start_timer(struct host *host, const char *timer, const struct record *record,
		       struct error *err)
{
	owned(char) date = clock_format(record->expires);
	owned(char) description = text_format("Paddock expiry of %s at %s", record->name, date);
	int64_t left_s = record->expires - clock_now();
	scoped(definition) definition = { 0 };
	bool active = false;

	definition_add(&definition, "Unit", UNIT ".service", record->name);
	definition_add(&definition, "OnCalendar", "@%lld", (long long)record->expires);
	/* A date that has passed never fires, so the timer also counts down what is left. */
	definition_add(&definition, "OnActiveSec", "%lld", (long long)MAX(left_s, 0));
	if (definition_start(host, timer, description, &definition, err) < 0 ||
	    unit_await_start(host, timer, &active, err) < 0)
		return -1;
	return active ? 0 : error_set(err, FAULT_TRANSIENT, "systemd did not start %s", timer);
}

static int stop_timers(struct host *host, const char *stack, const char *kept, struct error *err)
{
	owned(char) pattern = text_format(UNIT ":*.timer.d", stack);
	scoped(strings) timers = { 0 };

	if (definition_list(pattern, &timers, err) < 0)
		return -1;
	if (kept)
		strings_remove(&timers, kept);
	if (units_stop(host, &timers, err) < 0)
		return -1;
	list_each (timer, &timers)
		if (definition_remove(*timer, err) < 0)
			return -1;
	return 0;
}

/*
 * A timer cannot be changed without a reload, so each expiry time gets its own. The new one starts
 * before the old one stops.
 */
static int arm(struct host *host, const struct record *record, struct error *err)
{
	owned(char) timer = text_format(UNIT ":%lld.timer", record->name,
					(long long)record->expires);
	scoped(units) units = { 0 };

	if (units_list(host, timer, &units, err) < 0 ||
	    (units_find(&units, timer)->state != UNIT_UP &&
	     start_timer(host, timer, record, err) < 0))
		return -1;
	return stop_timers(host, record->name, timer, err);
}

int expiry_set(struct host *host, const struct record *record, struct error *err)
{
	owned(char) path = text_format(SANDBOX_DIRECTORY "/%s/root" LAUNCH_EXPIRY, record->name);
	owned(char) moment = text_format("%lld\n", (long long)record->expires);

	/* The file is written first and removed last, so without it there is no timer. */
	if (!record->expires && !file_exists(path))
		return 0;
	if (!record->expires)
		return stop_timers(host, record->name, NULL, err) < 0 ? -1 : file_remove(path, err);
	if (file_replace_text(path, moment, (struct file_options){ 0 }, err) < 0 ||
	    arm(host, record, err) < 0)
		return error_wrap(err, "cannot set the expiry");
	return 0;
}

int expiry_cancel(struct host *host, const char *stack, struct error *err)
{
	owned(char) service = text_format(UNIT ".service", stack);

	return stop_timers(host, stack, NULL, err) < 0 ? -1 :
							 units_stop_matching(host, service, err);
}
