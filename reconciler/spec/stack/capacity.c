#include "spec/stack/capacity.h"

#include <inttypes.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/quantity.h"

#define MIB ((int64_t)1 << 20)
#define PIB ((int64_t)1 << 50)

static int tasks_parse(const char *text, int64_t *tasks, struct error *err)
{
	uint64_t number = 0;

	if (!text_to_number(text, INT64_MAX, &number))
		return error_set(err, FAULT_INPUT, "'%.60s' is not a whole number", text);
	*tasks = (int64_t)number;
	return 0;
}

static char *tasks_format(int64_t tasks)
{
	return text_format("%" PRId64, tasks);
}

/* Below the minimums nothing would start. The maximum for tasks is the kernel's own limit. */
static const struct type type_cpu = { &form_amount,	    .min = 10,
				      .max = 4096000,	    .parse = cpu_parse,
				      .format = cpu_format, .pattern = CPU_PATTERN };
static const struct type type_memory = {
	&form_amount,	     .min = 8 * MIB,	    .max = PIB,
	.parse = size_parse, .format = size_format, .pattern = SIZE_PATTERN
};
static const struct type type_tasks = { &form_amount,		.min = 4,
					.max = 1 << 22,		.parse = tasks_parse,
					.format = tasks_format, .pattern = "^[0-9]+$" };
static const struct type type_disk = {
	&form_amount,	     .min = 8 * MIB,	    .max = PIB,
	.parse = size_parse, .format = size_format, .pattern = SIZE_PATTERN
};

#define AT(member) offsetof(struct capacity, member)
#define PROCESS_FIELDS \
	[RESOURCE_CPU] = { "cpu", &type_cpu, AT(cpu_milli), 0, "Cores, such as 2, 0.5 or 500m." }, \
	[RESOURCE_MEMORY] = { "memory", &type_memory, AT(memory_bytes), 0, \
			      "A size, such as 512M or 2G." }, \
	[RESOURCE_TASKS] = { "tasks", &type_tasks, AT(tasks), 0, "Processes and threads." }

static const struct field service_fields[] = { PROCESS_FIELDS, { 0 } };
static const struct field fields[] = {
	PROCESS_FIELDS,
	[RESOURCE_DISK] = { "disk", &type_disk, AT(disk_bytes), 0,
			    "The size of what a stack writes, such as 10G." },
	{ 0 },
};

static const struct foreign_key service_foreign[] = {
	{ "disk", "the services of a stack share one disk; cap it in the stack's 'capacity'" },
	{ 0 },
};

const struct type type_capacity = { &form_object, .fields = fields, .overlay = OVERLAY_CAPS };
const struct type type_service_capacity = { &form_object, .fields = service_fields,
					    .foreign = service_foreign, .overlay = OVERLAY_CAPS };

const char *resource_name(enum resource resource)
{
	return fields[resource].key;
}

char *resource_format(enum resource resource, int64_t amount)
{
	return fields[resource].type->format(amount);
}

int64_t capacity_get(const struct capacity *capacity, enum resource resource)
{
	return *(const int64_t *)((const char *)capacity + fields[resource].offset);
}

void capacity_set(struct capacity *capacity, enum resource resource, int64_t amount)
{
	*(int64_t *)((char *)capacity + fields[resource].offset) = amount;
}

bool capacity_equal(const struct capacity *a, const struct capacity *b)
{
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (capacity_get(a, resource) != capacity_get(b, resource))
			return false;
	return true;
}

struct capacity capacity_or(const struct capacity *first, const struct capacity *second)
{
	struct capacity both = *first;

	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (!capacity_get(first, resource))
			capacity_set(&both, resource, capacity_get(second, resource));
	return both;
}

void capacity_lower(struct capacity *capacity, const struct capacity *ceiling)
{
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		int64_t most = capacity_get(ceiling, resource);

		if (most && capacity_get(capacity, resource) > most)
			capacity_set(capacity, resource, most);
	}
}

void capacity_raise(struct capacity *capacity, const struct capacity *other)
{
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		int64_t a = capacity_get(capacity, resource), b = capacity_get(other, resource);

		capacity_set(capacity, resource, a && b ? MAX(a, b) : 0);
	}
}
