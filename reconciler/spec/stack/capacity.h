/* Caps on what a service, a stack or a group of stacks may use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A member that is 0 sets no cap. */
struct capacity {
	int64_t cpu_milli; /* thousandths of one core */
	int64_t memory_bytes;
	int64_t tasks;
	int64_t disk_bytes;
};

enum resource { RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_TASKS, RESOURCE_DISK, RESOURCE_COUNT };

struct type;

extern const struct type type_capacity;		/* struct capacity */
extern const struct type type_service_capacity; /* the same, without `disk` */

/* Its key in a spec. */
const char *resource_name(enum resource resource);
/* An amount as a spec writes it, for the caller to free. */
char *resource_format(enum resource resource, int64_t amount);

int64_t capacity_get(const struct capacity *capacity, enum resource resource);
void capacity_set(struct capacity *capacity, enum resource resource, int64_t amount);
bool capacity_equal(const struct capacity *a, const struct capacity *b);
/* Each cap of `first`, and where it has none that of `second`. */
struct capacity capacity_or(const struct capacity *first, const struct capacity *second);
/* Lowers each cap that is above the ceiling's. It adds none. */
void capacity_lower(struct capacity *capacity, const struct capacity *ceiling);
/* Makes each cap the looser of the two, which is none if either has none. */
void capacity_raise(struct capacity *capacity, const struct capacity *other);
