#include "status/service_status.h"

#include "base/text.h"
#include "status/addresses.h"

/* A process that systemd has restarted this often, and lately, is in a crash loop. */
enum { CRASH_LOOP_RESTARTS = 3, CRASH_LOOP_WINDOW_S = 10 };

/* From the most to the least worrying: a service shows its worst instance. */
enum state {
	STATE_UNHEALTHY,
	STATE_CRASH_LOOPING,
	STATE_FAILED,
	STATE_RESTARTING,
	STATE_STARTING,
	STATE_STOPPING,
	STATE_RUNNING,
	STATE_SCHEDULED,
	STATE_DONE,
	STATE_STOPPED,
};

static const char *const state_names[] = {
	[STATE_UNHEALTHY] = "unhealthy", [STATE_CRASH_LOOPING] = "crash-looping",
	[STATE_FAILED] = "failed",	 [STATE_RESTARTING] = "restarting",
	[STATE_STARTING] = "starting",	 [STATE_STOPPING] = "stopping",
	[STATE_RUNNING] = "running",	 [STATE_SCHEDULED] = "scheduled",
	[STATE_DONE] = "done",		 [STATE_STOPPED] = "stopped",
};

static enum state state_of_process(const struct instance *instance, int64_t now)
{
	static const enum state plain[] = {
		[INSTANCE_STOPPED] = STATE_STOPPED,   [INSTANCE_STARTING] = STATE_STARTING,
		[INSTANCE_RUNNING] = STATE_RUNNING,   [INSTANCE_RESTARTING] = STATE_RESTARTING,
		[INSTANCE_STOPPING] = STATE_STOPPING, [INSTANCE_DONE] = STATE_DONE,
		[INSTANCE_FAILED] = STATE_FAILED,
	};

	if (!instance)
		return STATE_STOPPED;
	if (instance->state != INSTANCE_STOPPED && instance->unhealthy)
		return STATE_UNHEALTHY;
	if (instance->state != INSTANCE_STOPPED && instance->restarts >= CRASH_LOOP_RESTARTS &&
	    (instance->state == INSTANCE_RESTARTING ||
	     now - instance->started_at < CRASH_LOOP_WINDOW_S))
		return STATE_CRASH_LOOPING;
	return plain[instance->state];
}

static const struct instance *find(const struct situation *situation, const struct record *record,
				   const struct service *service, unsigned replica,
				   enum instance_role role)
{
	if (!situation->observed)
		return NULL;
	return observed_instance(situation->observed, record->name, service->name, replica, role);
}

static enum state state_of(const struct situation *situation, const struct record *record,
			   const struct service *service, const struct instance *process)
{
	enum state state = state_of_process(process, situation->now);
	const struct instance *timer = find(situation, record, service, 1, ROLE_TIMER);

	if (service_keeps_running(service))
		return state;
	/* To systemd, something that runs to its end is starting until it has. */
	if (state == STATE_STARTING || state == STATE_RUNNING)
		return STATE_RUNNING;
	if (service->type == SERVICE_CRON)
		return timer && timer->state == INSTANCE_RUNNING ? STATE_SCHEDULED : STATE_STOPPED;
	return state == STATE_STOPPED && record_is_proven(record) ? STATE_DONE : state;
}

static json_t *report_run(const struct cron_run *run)
{
	if (!run->started)
		return json_null();
	return json_pack("{so so ss so}", "started", json_moment(run->started), "ended",
			 json_moment(run->ended), "result", cron_result_name(run->result),
			 "exit_status", run->ended ? json_integer(run->exit_status) : json_null());
}

static void add_runs(const struct situation *situation, const struct record *record,
		     const struct service *service, json_t *json)
{
	struct cron_history history = observed_cron(situation->observed, record->name,
						    service->name);

	json_object_set_new(json, "last_run", report_run(&history.last));
	json_object_set_new(json, "failed_runs", json_integer(history.failures));
}

static void add_addresses(const struct record *record, const struct service *service, json_t *json)
{
	owned(char) url = record_url(record, service->name);
	unsigned published = record_port(record, service->name);

	json_object_set_new(json, "url", json_text(url));
	json_object_set_new(json, "local_url",
			    published ? json_sprintf("http://127.0.0.1:%u", published) :
					json_null());
	json_object_set_new(json, "port",
			    service->port ? json_integer(service->port) : json_null());
	json_object_set_new(json, "ports", addresses_of_ports(record, service));
	json_object_set_new(json, "allow", json_from_strings(&service->allow));
	json_object_set_new(json, "domains", json_from_strings(&service->domains));
}

json_t *service_status(const struct situation *situation, const struct record *record,
		       const struct service *service)
{
	const struct instance *timer = find(situation, record, service, 1, ROLE_TIMER);
	json_t *pids = json_array(), *units = json_array(), *instances = json_array();
	const char *reason = NULL;
	enum state worst = STATE_STOPPED;
	int restarts = 0;

	for (unsigned replica = 1; replica <= service->replicas; replica++) {
		const struct instance *process = find(situation, record, service, replica,
						      ROLE_MAIN);
		enum state state = state_of(situation, record, service, process);
		pid_t pid = process ? process->pid : 0;

		worst = MIN(worst, state);
		if (process && state == STATE_UNHEALTHY)
			reason = process->unhealthy_cause;
		restarts += process ? (int)process->restarts : 0;
		if (pid > 0)
			json_array_append_new(pids, json_integer(pid));
		if (process)
			json_array_append_new(units, json_text(process->unit));
		json_array_append_new(instances,
				      json_pack("{si si ss so sb}", "replica", (int)replica,
						"restarts", process ? (int)process->restarts : 0,
						"state", state_names[state], "pid",
						pid > 0 ? json_integer(pid) : json_null(), "held",
						record_is_stopped(record, service->name, replica)));
	}
	if (timer)
		json_array_append_new(units, json_text(timer->unit));

	json_t *json = json_pack("{ss ss ss so so so si so}", "name", service->name, "type",
				 service_type_name(service->type), "state", state_names[worst],
				 "reason", json_text(reason), "pids", pids, "units", units,
				 "restarts", restarts, "instances", instances);

	json_object_set_new(json, "after", json_from_strings(&service->after));
	add_addresses(record, service, json);
	if (service->type == SERVICE_CRON)
		add_runs(situation, record, service, json);
	return json;
}

char *service_status_trouble(const json_t *status)
{
	const char *name = json_get_text(status, "name"), *state = json_get_text(status, "state");

	if (text_equal(state, state_names[STATE_UNHEALTHY]))
		return text_format("service '%s' is unhealthy: %s", name,
				   json_get_text(status, "reason"));
	if (text_equal(state, state_names[STATE_CRASH_LOOPING]))
		return text_format("service '%s' is crash-looping (%d restarts)", name,
				   (int)json_get_number(status, "restarts"));
	return NULL;
}
