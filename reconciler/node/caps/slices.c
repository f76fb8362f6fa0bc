#include "node/caps/slices.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/caps/cgroup.h"
#include "node/systemd/unit.h"
#include "node/systemd/unit_name.h"

/* systemd keeps the properties that were set over the bus here, so that they outlast a reload. */
#define CONTROL_DIRECTORY "/run/systemd/system.control"

/* This prefix tells Paddock's descriptions from those that systemd makes up. */
#define DESCRIBED "Paddock "

/* A temporary stack's share of CPU and I/O under load. systemd's default is 100. */
enum { TEMPORARY_WEIGHT = 20 };
/* Longer than a stack can take to stop. */
enum { SIBLINGS_STOP_MS = 90000, PAUSE_MS = 200 };

struct slice {
	const char *name;
	struct capacity caps;
	bool temporary;
};

/*
 * Workers for different stacks share the root slice and those of children. The lock ends with the
 * descriptor.
 */
static int lock_slices(const struct host *host, struct error *err)
{
	owned(char) path = host_path(host, HOST_RUN_DIRECTORY);

	return directory_lock(path, LOCK_EX, err);
}

/* Compares a cap with what the kernel has, which may be rounded down by less than `grain`. */
static int check_cap(const char *resource, const char *unit, int64_t wanted, int64_t found,
		     int64_t grain, struct error *err)
{
	if (found <= wanted && wanted - found < grain && (found || !wanted))
		return 0;
	if (!found)
		return error_set(
			err, FAULT_INPUT,
			"the kernel does not enforce a cap on %s here; see 'paddock doctor'",
			resource);
	return error_set(err, FAULT_INPUT, "the kernel keeps the cap on %s at %lld%s, not %lld%s",
			 resource, (long long)found, unit, (long long)wanted,
			 wanted && wanted < found ? "; is more than that in use?" : "");
}

/*
 * True if more memory is in use than a new cap allows. Version 1 then refuses the cap, and version
 * 2 kills processes.
 */
static bool has_more_memory(const struct cgroup *cgroup, const struct capacity *caps)
{
	int64_t in_force = cgroup_caps(cgroup).memory_bytes;

	return caps->memory_bytes && (!in_force || in_force > caps->memory_bytes) &&
	       cgroup_memory_bytes(cgroup) > caps->memory_bytes;
}

/*
 * True if there are more tasks than the cap allows. The kernel accepts such a cap, and only refuses
 * new tasks.
 */
static bool has_more_tasks(const struct cgroup *cgroup, const struct capacity *caps)
{
	return caps->tasks && cgroup_tasks(cgroup) > caps->tasks;
}

static int read_back(const struct cgroup *cgroup, const struct capacity *caps, struct error *err)
{
	struct capacity found = cgroup_caps(cgroup);

	if (!found.memory_bytes && has_more_memory(cgroup, caps))
		return error_set(
			err, FAULT_INPUT,
			"the kernel refuses a cap on memory of %lld bytes while more is in use",
			(long long)caps->memory_bytes);
	if (check_cap("cpu", " thousandths", caps->cpu_milli, found.cpu_milli, 1, err) < 0 ||
	    check_cap("memory", " bytes", caps->memory_bytes, found.memory_bytes, getpagesize(),
		      err) < 0 ||
	    check_cap("tasks", "", caps->tasks, found.tasks, 1, err) < 0)
		return -1;
	if (caps->memory_bytes && !cgroup_caps_swap_too(cgroup))
		return error_set(
			err, FAULT_INPUT,
			"swap would be a way round the cap on memory; turn swap off, or boot with swapaccount=1");
	return 0;
}

/* The description holds the settings, so a loaded slice tells whether it has been given them. */
static char *describe(const struct slice *slice)
{
	return text_format(DESCRIBED "%sslice (cpu %lld, memory %lld, tasks %lld)",
			   slice->temporary ? "temporary " : "", (long long)slice->caps.cpu_milli,
			   (long long)slice->caps.memory_bytes, (long long)slice->caps.tasks);
}

static int set_properties(struct host *host, const struct slice *slice, struct error *err)
{
	const struct capacity *caps = &slice->caps;
	const uint64_t none = UINT64_MAX, weight = slice->temporary ? TEMPORARY_WEIGHT : none;
	const struct {
		const char *name;
		uint64_t value;
	} numbers[] = {
		{ "CPUQuotaPerSecUSec", caps->cpu_milli ? (uint64_t)caps->cpu_milli * 1000 : none },
		{ "MemoryMax", caps->memory_bytes ? (uint64_t)caps->memory_bytes : none },
		{ "MemorySwapMax", caps->memory_bytes ? 0 : none },
		{ "TasksMax", caps->tasks ? (uint64_t)caps->tasks : none },
		{ "CPUWeight", weight },
		{ "IOWeight", weight },
	};
	owned(char) description = describe(slice);
	owned(message) message = NULL;

	if (manager_message(host, "SetUnitProperties", &message, err) < 0)
		return -1;

	bool built = sd_bus_message_append(message, "sb", slice->name, 1) >= 0 &&
		     sd_bus_message_open_container(message, 'a', "(sv)") >= 0 &&
		     sd_bus_message_append(message, "(sv)", "Description", "s", description) >= 0;

	for (size_t i = 0; built && i < ARRAY_SIZE(numbers); i++)
		built = sd_bus_message_append(message, "(sv)", numbers[i].name, "t",
					      numbers[i].value) >= 0;
	if (!built || sd_bus_message_close_container(message) < 0)
		return error_set(err, FAULT_TRANSIENT, "cannot describe %s to systemd",
				 slice->name);
	return manager_send(host, message, NULL, err);
}

/*
 * Lowers a CPU cap to that of the slices above. A higher one has no effect, and version 1 refuses
 * it.
 */
static int64_t usable_cpu(const struct host *host, const char *slice, int64_t milli)
{
	owned(char) above = milli ? slice_name_above(slice) : NULL;
	scoped(cgroup) cgroup = { 0 };

	if (!above)
		return milli;
	cgroup_init(&cgroup, host, above);

	int64_t ceiling = cgroup_caps(&cgroup).cpu_milli;

	return usable_cpu(host, above, ceiling ? MIN(milli, ceiling) : milli);
}

static int await_active(struct host *host, const char *name, struct error *err)
{
	bool active = false;

	if (unit_await_start(host, name, &active, err) < 0)
		return -1;
	return active ? 0 : error_set(err, FAULT_TRANSIENT, "systemd did not start %s", name);
}

/* A slice that was never given settings counts as having no caps. */
static bool has_settings(const struct unit *loaded, const struct slice *slice)
{
	owned(char) wanted = describe(slice);
	owned(char) none = describe(&(struct slice){ 0 });

	return text_equal(wanted,
			  text_after(loaded->description, DESCRIBED) ? loaded->description : none);
}

/*
 * A slice is started before it gets its settings, since systemd at once unloads one that is not
 * started.
 */
static int start(struct host *host, const char *name, struct units *units, struct error *err)
{
	if (units_list(host, name, units, err) < 0)
		return -1;
	if (units_find(units, name)->state == UNIT_UP)
		return 0;
	if (unit_start(host, name, err) < 0 || await_active(host, name, err) < 0)
		return -1;
	return units_list(host, name, units, err);
}

static int ensure_slice(struct host *host, struct slice slice, struct error *err)
{
	scoped(units) units = { 0 };
	scoped(cgroup) cgroup = { 0 };
	scoped(error) differs = { 0 };

	slice.caps.cpu_milli = usable_cpu(host, slice.name, slice.caps.cpu_milli);
	cgroup_init(&cgroup, host, slice.name);
	if (start(host, slice.name, &units, err) < 0)
		return -1;

	const struct unit *loaded = units_find(&units, slice.name);

	if (loaded->state == UNIT_UP && has_settings(loaded, &slice)) {
		cgroup_cap_swap(&cgroup);
		if (read_back(&cgroup, &slice.caps, &differs) == 0)
			return 0;
	}
	cgroup_prepare_for_caps(&cgroup, &slice.caps);

	/*
	 * systemd writes to the kernel after it has answered this call, but before it answers the
	 * next one.
	 */
	bool applied = set_properties(host, &slice, err) == 0 &&
		       await_active(host, slice.name, err) == 0;

	cgroup_cap_swap(&cgroup);
	return applied ? read_back(&cgroup, &slice.caps, err) : -1;
}

static int cap_host(struct host *host, const struct capacity *caps, struct error *err)
{
	if (ensure_slice(host, (struct slice){ ROOT_SLICE, *caps }, err) < 0)
		return error_wrap(err, "cannot apply the host's 'limits.capacity'");
	return 0;
}

/* The reconciler then observes that the stacks are stopped, and starts each of them again. */
static int stop_all_and_cap_host(struct host *host, const struct capacity *caps,
				 stacks_stopper *stop_stacks, struct error *err)
{
	log_warning("the stacks use more than 'limits.capacity' allows, so all of them stop and "
		    "start again under it");
	if (stop_stacks(host, err) < 0 || units_stop_matching(host, ROOT_SLICE, err) < 0)
		return error_wrap(err, "cannot apply the host's 'limits.capacity'");
	return cap_host(host, caps, err);
}

int slices_cap_host(struct host *host, const struct capacity *host_capacity,
		    stacks_stopper *stop_stacks, struct error *err)
{
	owned_fd lock = lock_slices(host, err);
	scoped(cgroup) cgroup = { 0 };

	if (lock < 0)
		return -1;
	cgroup_init(&cgroup, host, ROOT_SLICE);
	/*
	 * systemd can start processes beyond a cap that is in force, so only a new cap is a reason
	 * to stop.
	 */
	if (cgroup_caps(&cgroup).tasks != host_capacity->tasks &&
	    has_more_tasks(&cgroup, host_capacity))
		return stop_all_and_cap_host(host, host_capacity, stop_stacks, err);
	if (cap_host(host, host_capacity, err) == 0)
		return 0;
	if (!has_more_memory(&cgroup, host_capacity))
		return -1;
	error_release(err);
	return stop_all_and_cap_host(host, host_capacity, stop_stacks, err);
}

static int check_tasks(const struct host *host, const char *slice, struct error *err)
{
	scoped(cgroup) cgroup = { 0 };

	cgroup_init(&cgroup, host, slice);

	const struct capacity caps = cgroup_caps(&cgroup);

	if (!has_more_tasks(&cgroup, &caps))
		return 0;
	return error_set(err, FAULT_DENIED, "more tasks were running than the cap of %lld allows",
			 (long long)caps.tasks);
}

int slices_check_tasks(const struct host *host, const struct record *record, struct error *err)
{
	const char *parent = record->release->spec->parent;
	owned(char) shared = parent ? unit_name_of_children(parent) : NULL;
	owned(char) own = unit_name_of_slice(record->name, parent);

	return shared && check_tasks(host, shared, err) < 0 ? -1 : check_tasks(host, own, err);
}

int slices_prepare_with(struct host *host, const struct record *record, const struct capacity *caps,
			const struct capacity *host_capacity, struct error *err)
{
	const struct stack *spec = record->release->spec;
	owned(char) shared = spec->parent ? unit_name_of_children(spec->parent) : NULL;
	owned(char) own = unit_name_of_slice(record->name, spec->parent);
	owned_fd lock = lock_slices(host, err);

	if (lock < 0 || cap_host(host, host_capacity, err) < 0)
		return -1;
	if (shared &&
	    ensure_slice(host, (struct slice){ shared, record->release->terms.shared_cap, true },
			 err) < 0)
		return error_wrap(err, "cannot apply 'children.capacity' of '%s'", spec->parent);
	if (ensure_slice(host, (struct slice){ own, *caps, spec->ttl_s != 0 }, err) < 0)
		return error_wrap(err, "cannot apply 'capacity'");
	return 0;
}

static bool children_have_more_memory(const struct host *host, const struct release *release)
{
	owned(char) shared = release->spec->parent ? unit_name_of_children(release->spec->parent) :
						     NULL;
	scoped(cgroup) cgroup = { 0 };

	if (!shared)
		return false;
	cgroup_init(&cgroup, host, shared);
	return has_more_memory(&cgroup, &release->terms.shared_cap);
}

/*
 * When the cap that children share drops, the siblings that are still stopping hold memory for a
 * while, so this retries.
 */
static int prepare_when_possible(struct host *host, const struct record *record,
				 const struct capacity *caps, const struct capacity *host_capacity,
				 struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + SIBLINGS_STOP_MS;

	for (;; clock_sleep_ms(PAUSE_MS)) {
		bool over_cap = children_have_more_memory(host, record->release);

		if (slices_prepare_with(host, record, caps, host_capacity, err) == 0)
			return 0;
		if (!over_cap || clock_left_ms(deadline_ms) == 0)
			return -1;
		error_release(err);
	}
}

int slices_prepare(struct host *host, const struct record *record,
		   const struct capacity *host_capacity, struct error *err)
{
	return prepare_when_possible(host, record, &record->release->spec->capacity, host_capacity,
				     err);
}

int slices_prepare_build(struct host *host, const struct record *record,
			 const struct capacity *host_capacity, struct error *err)
{
	const struct stack *spec = record->release->spec;
	owned(char) own = unit_name_of_slice(record->name, spec->parent);
	owned(char) build = unit_name_of_build_slice(record->name, spec->parent);
	scoped(cgroup) cgroup = { 0 };

	cgroup_init(&cgroup, host, own);

	struct capacity looser = cgroup_caps(&cgroup);

	capacity_raise(&looser, &spec->capacity);
	if (prepare_when_possible(host, record, &looser, host_capacity, err) < 0)
		return -1;
	return ensure_slice(host, (struct slice){ build, spec->capacity }, err);
}

/*
 * The caps go on a slice and not on the service's unit, whose control group could be read back only
 * once the command already runs.
 */
int slices_prepare_replica(struct host *host, const struct record *record,
			   const struct service *service, unsigned replica, enum slot slot,
			   char **slice, struct error *err)
{
	const struct capacity *caps = &service->capacity;

	if (!caps->cpu_milli && !caps->memory_bytes && !caps->tasks)
		return 0;
	*slice = unit_name_of_replica_slice(record->name, record->release->spec->parent,
					    service->name, replica, slot);
	if (ensure_slice(host, (struct slice){ *slice, *caps }, err) < 0)
		return error_wrap(err, "cannot apply its 'capacity'");
	return 0;
}

/* A glob for the slices within those that `pattern` matches, followed by `ending`. */
static char *pattern_within(const char *pattern, const char *ending)
{
	return text_format("%.*s-*.slice%s", (int)(strlen(pattern) - strlen(".slice")), pattern,
			   ending);
}

static int forget_caps(const char *pattern, struct error *err)
{
	owned(char) own = text_format("%s.d", pattern);
	owned(char) within = pattern_within(pattern, ".d");
	scoped(strings) names = { 0 };

	if (directory_list(CONTROL_DIRECTORY, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format(CONTROL_DIRECTORY "/%s", *name);

		if ((fnmatch(own, *name, 0) == 0 || fnmatch(within, *name, 0) == 0) &&
		    tree_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

/* The caps go first, so that a crash leaves a slice, which the next attempt finds. */
int slices_remove(struct host *host, const char *pattern, struct error *err)
{
	return forget_caps(pattern, err) < 0 ? -1 : units_stop_matching(host, pattern, err);
}

static bool is_in_use(const char *shared, const struct units *slices)
{
	owned(char) within = pattern_within(shared, "");

	list_each (slice, slices)
		if (slice->state != UNIT_DOWN && fnmatch(within, slice->name, 0) == 0)
			return true;
	return false;
}

/* A child's slice is started under the same lock, so it is either seen here or comes later. */
int slices_remove_empty_of_children(struct host *host, struct error *err)
{
	owned(char) any_shared = unit_name_of_children("*");
	scoped(units) slices = { 0 };
	owned_fd lock = lock_slices(host, err);

	if (lock < 0 || units_list(host, "paddock-*:*.slice", &slices, err) < 0)
		return -1;
	list_each (slice, &slices)
		if (fnmatch(any_shared, slice->name, 0) == 0 && !is_in_use(slice->name, &slices) &&
		    slices_remove(host, slice->name, err) < 0)
			return -1;
	return 0;
}
