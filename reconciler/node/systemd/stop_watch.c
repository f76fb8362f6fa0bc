#include "node/systemd/stop_watch.h"

#include "base/text.h"
#include "node/systemd/manager.h"

/* The start job of a oneshot lasts as long as its command, unless a stop cancels it. */
static void read_ended_job(struct stop_watch *watch, sd_bus_message *signal)
{
	const char *unit = NULL, *result = NULL;

	if (sd_bus_message_read(signal, "uoss", NULL, NULL, &unit, &result) > 0 &&
	    text_equal(unit, watch->unit) && text_equal(result, "canceled"))
		watch->stopped = true;
}

static void read_properties(struct stop_watch *watch, sd_bus_message *signal)
{
	const char *name = NULL;

	if (sd_bus_message_skip(signal, "s") < 0 ||
	    sd_bus_message_enter_container(signal, 'a', "{sv}") <= 0)
		return;
	while (sd_bus_message_enter_container(signal, 'e', "sv") > 0 &&
	       sd_bus_message_read(signal, "s", &name) > 0) {
		int *wanted = text_equal(name, "ExecMainCode")	 ? &watch->code :
			      text_equal(name, "ExecMainStatus") ? &watch->status :
								   NULL;

		/* A unit that is loaded again after it was forgotten has zeros. */
		int value = 0;
		int result = wanted ? sd_bus_message_read(signal, "v", "i", &value) :
				      sd_bus_message_skip(signal, "v");

		if (result < 0 || sd_bus_message_exit_container(signal) < 0)
			return;
		if (wanted && value)
			*wanted = value;
	}
}

static int on_signal(sd_bus_message *signal, void *context, sd_bus_error *error UNUSED)
{
	struct stop_watch *watch = context;

	if (sd_bus_message_is_signal(signal, SYSTEMD_MANAGER, "JobRemoved"))
		read_ended_job(watch, signal);
	else if (sd_bus_message_is_signal(signal, NULL, "PropertiesChanged") &&
		 text_equal(sd_bus_message_get_path(signal), watch->path))
		read_properties(watch, signal);
	return 0;
}

int stop_watch_start(struct stop_watch *watch, struct host *host, const char *unit,
		     struct error *err)
{
	int result = sd_bus_path_encode(SYSTEMD_UNIT_PATH, unit, &watch->path);

	watch->unit = unit;
	if (result >= 0)
		result = sd_bus_add_filter(host_bus(host), &watch->filter, on_signal, watch);
	return result < 0 ? error_code(err, -result, "cannot follow %s", unit) : 0;
}

void stop_watch_release(struct stop_watch *watch)
{
	sd_bus_slot_unref(watch->filter);
	free(watch->path);
}
