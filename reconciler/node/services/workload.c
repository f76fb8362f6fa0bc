#include "node/services/workload.h"

#include <assert.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "model/layout.h"
#include "model/secret_generations.h"
#include "node/caps/slices.h"
#include "node/image/pinned.h"
#include "node/sandbox/arguments.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/sandbox.h"
#include "node/services/instances.h"
#include "node/services/on_failure.h"
#include "spec/fields/cron.h"
#include "spec/stack/probes.h"
#include "spec/stack/stop.h"

/* A description ends in this, or else in the number of the service's port. */
#define OWN_PORT ", port of its own"

/*
 * A service that keeps running must also restart when its JWT root or a host secret is replaced,
 * and when the stack gains or loses its `ttl`, because a process keeps the OOM score, the log cap
 * and the system call filter that it started with.
 */
static char *fingerprint_of(const struct record *record, const struct service *service, bool init)
{
	owned(char) plain = record_fingerprint(record, service);
	bool temporary = record->release->spec->ttl_s != 0;
	unsigned generation = record->key_generation + secret_generation_of(record, service);

	if (init || service->type == SERVICE_JOB || (generation == 0 && !temporary))
		return take(plain);
	/* These go in front, since a description holds only the start of the fingerprint. */
	return text_format("%u%s.%s", generation, temporary ? "t" : "", plain);
}

void workload_init(struct workload *workload, const struct record *record,
		   const struct service *service, unsigned replica)
{
	assert(replica <= MAX(service->replicas, 1U));
	*workload = (struct workload){ .record = record,
				       .service = service,
				       .replica = MAX(replica, 1U),
				       .init = replica == 0,
				       .fingerprint = fingerprint_of(record, service,
								     replica == 0) };
	if (workload->init) {
		workload->unit = unit_name_of_kind(KIND_INIT, record->name, service->name);
		workload->label = text_format("%s/init", service->name);
	} else {
		workload->unit = unit_name_of(record->name, service, replica, ROLE_MAIN);
		workload->label = replica > 1 ? text_format("%s/%u", service->name, replica) :
						text_copy(service->name);
		if (service->type == SERVICE_CRON)
			workload->timer = unit_name_of(record->name, service, 1, ROLE_TIMER);
	}
	workload->port = workload_overlaps(workload) ? 0 : service->port;

	owned(char) port = workload_overlaps(workload) ? text_copy(OWN_PORT) :
							 text_format(", port %u", service->port);

	workload->description = text_format("Paddock %s of %s (%s, %.16s)%s", workload->label,
					    record->name, record->incarnation,
					    workload->fingerprint, port);
}

void workload_use_slot(struct workload *workload, enum slot slot)
{
	workload->slot = slot;
	text_move(&workload->unit, unit_name_in_slot(workload->record->name, workload->service,
						     workload->replica, slot));
}

void workload_release(struct workload *workload)
{
	free(workload->unit);
	free(workload->timer);
	free(workload->label);
	free(workload->fingerprint);
	free(workload->description);
	*workload = (struct workload){ 0 };
}

/* It is an instance of a service that keeps running, and so has an instance's file. */
static bool workload_is_instance(const struct workload *workload)
{
	return !workload->init && service_keeps_running(workload->service);
}

bool workload_overlaps(const struct workload *workload)
{
	return !workload->init && service_overlaps(workload->service);
}

bool workload_had_own_port(const struct unit *loaded)
{
	return loaded->description && text_ends_with(loaded->description, OWN_PORT);
}

bool workload_is_current(const struct workload *workload, const struct unit *loaded)
{
	return text_equal(loaded->description, workload->description);
}

bool workload_has_moved(const struct workload *workload, const struct unit *loaded)
{
	return loaded->description &&
	       !text_ends_with(loaded->description, strrchr(workload->description, ','));
}

static int start_timer(struct host *host, const struct workload *workload, struct error *err)
{
	scoped(definition) definition = { 0 };
	scoped(strings) calendars = { 0 };

	if (cron_to_calendars(workload->service->schedule, workload->service->timezone, clock_now(),
			      &calendars, err) < 0)
		return -1;
	holder_bind(workload->record->name, HOLDER_STACK, &definition);
	list_each (calendar, &calendars)
		definition_add(&definition, "OnCalendar", "%s", *calendar);
	return definition_start(host, workload->timer, workload->description, &definition, err);
}

/*
 * Adds nothing for a service with an image. Its arguments are put together later, with the image's
 * own.
 */
static void add_arguments(const struct workload *workload, struct strings *argv)
{
	const struct service *service = workload->service;

	if (workload->init) {
		strings_extend(argv, &service->init.argv);
	} else if (service->type == SERVICE_STATIC) {
		strings_add(argv, LAUNCH_HELPERS "/paddock-files");
		strings_addf(argv, "%u", workload->port);
		if (service->fallback)
			strings_add(argv, service->fallback);
	} else if (!service_has_image(service)) {
		strings_extend(argv, &service->command.argv);
	}
}

char *workload_subject(const struct workload *workload)
{
	if (workload->init)
		return text_format("init of service '%s'", workload->service->name);
	return text_format("%s '%s'", workload->service->type == SERVICE_JOB ? "job" : "service",
			   workload->label);
}

static void copy_test(const struct ready *written, struct test *test)
{
	test->http = text_copy(written->http);
	strings_extend(&test->argv, &written->command.argv);
}

static void describe_instance(const struct workload *workload, struct supervision *settings)
{
	const struct service *service = workload->service;

	settings->instance_file = sandbox_traffic_path(workload->record->name, workload->unit);
	settings->health_interval_s = service->health.interval_s;
	settings->health_failures = service->health.failures;
	copy_test(&service->ready, &settings->ready);
	copy_test(probes_health_check(service), &settings->health);
}

static int describe_supervision(const struct host *host, const struct workload *workload,
				struct supervision *settings, struct error *err)
{
	const struct record *record = workload->record;
	const struct service *service = workload->service;
	owned(char) cron = layout_stack_path(host_data_dir(host), record->incarnation, STACK_CRON);
	scoped(image) image = { 0 };

	if (service_has_image(service) &&
	    image_load(host_data_dir(host), record, service, &image, err) < 0)
		return -1;
	*settings = (struct supervision){ .sandbox = sandbox_path(record->name, ""),
					  .subject = workload_subject(workload),
					  .timeout_s = service->timeout_s,
					  .stop_signal = stop_signal(service, image.stop_signal),
					  .stop_timeout_s = stop_timeout_s(service),
					  .stops_all = stop_signals_all(service) };
	if (workload_is_instance(workload)) {
		describe_instance(workload, settings);
		settings->exit_marker = on_failure_marker_path(host_data_dir(host), record, service,
							       workload->replica);
	}
	if (!workload->timer)
		return 0;
	settings->cron_file = text_format("%s/%s", cron, service->name);
	return directory_make(cron, 0700, err);
}

static int define(struct host *host, const struct workload *workload, const char *source,
		  struct definition *definition, struct error *err)
{
	const struct service *service = workload->service;
	scoped(strings) argv = { 0 };
	owned(char) slice = NULL;

	if (slices_prepare_replica(host, workload->record, service, workload->replica,
				   workload->slot, &slice, err) < 0)
		return -1;

	const struct sandbox_command command = { .record = workload->record,
						 .service = service,
						 .replica = workload->replica,
						 .port = workload_overlaps(workload) ?
								 workload->port :
								 0,
						 .argv = &argv,
						 .source = source };
	const struct sandbox_unit unit = { workload->record, workload->unit, workload->label,
					   slice };
	scoped(launch) launch = { .flags = workload_is_instance(workload) ? LAUNCH_RESTARTS : 0 };
	scoped(supervision) settings = { 0 };

	add_arguments(workload, &argv);
	/* For a job, this limits the whole run, even if no worker is watching it. */
	definition_add(definition, "TimeoutStartSec", "%lld", (long long)service->timeout_s);
	if (launch_describe(host, &command, &launch, err) < 0 ||
	    describe_supervision(host, workload, &settings, err) < 0 ||
	    sandbox_supervise_unit(&unit, &settings, definition, err) < 0)
		return -1;
	if (!workload->init) {
		on_failure_define(service, definition);
		arguments_expand(workload->record->release->spec, service, &launch);
	}
	return sandbox_add_unit(host, &unit, &launch, definition, err);
}

int workload_start(struct host *host, struct workload *workload, const char *source,
		   struct error *err)
{
	scoped(definition) definition = { 0 };

	if ((workload_overlaps(workload) &&
	     instances_choose_port(workload->record, &workload->port, err) < 0) ||
	    (workload_is_instance(workload) &&
	     instances_add(workload->record->name, workload->unit, workload->port, err) < 0) ||
	    define(host, workload, source, &definition, err) < 0)
		return -1;
	return definition_start(host, workload->unit, workload->description, &definition, err);
}

int workload_define_runs(struct host *host, const struct workload *workload, const char *source,
			 struct error *err)
{
	scoped(definition) definition = { 0 };
	int64_t timeout_s = 0;

	if (define(host, workload, source, &definition, err) < 0 ||
	    definition_install(host, workload->unit, workload->description, &definition, err) < 0 ||
	    unit_start_timeout(host, workload->unit, &timeout_s, err) < 0)
		return -1;
	/* The timer keeps the unit loaded, and a new `timeout` leaves its description as it was. */
	return timeout_s == workload->service->timeout_s ? 0 : manager_reload(host, err);
}

int workload_schedule(struct host *host, const struct workload *workload, const char *source,
		      struct error *err)
{
	return workload_define_runs(host, workload, source, err) < 0 ?
		       -1 :
		       start_timer(host, workload, err);
}
