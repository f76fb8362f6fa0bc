/*
 * A host in memory, driven through random histories. The planner and the record's
 * transitions are the real ones; Git, the executors and the clock are dice.
 */
#pragma once

#include "plan/planner.h"
#include "plan/transition.h"

enum { KEEP_REMOVED_S = 5000 };

#define MIB ((int64_t)1 << 20)

/* Every stack that a history can declare, each in several versions, under two host files. */
enum {
	PARENT,
	SECOND,
	THIRD,
	RENAMED,
	TEMPORARY,
	FIRST_CHILD,
	SECOND_CHILD,
	PREVIEW,
	REQUEST,
	NAMES
};
enum { VERSIONS = 3, HOSTS = 2, UNDECLARED = -1 };

struct grants {
	bool secret, egress, github;
	int64_t memory_bytes; /* 0 is no cap */
};

/* What a parent allows its children, or a host its stacks. */
struct policy {
	unsigned max;
	int64_t ttl_s; /* 0 is no limit */
	struct grants grants;
};

extern const char *const names[NAMES];
extern const struct grants asked[VERSIONS];    /* by each version of a stack but the parent */
extern const struct policy policies[VERSIONS]; /* of each version of the parent */
extern const struct policy hosts[HOSTS];

struct catalogue {
	struct config configs[HOSTS];
	struct setting {
		struct stack *parent;
		struct release *releases[NAMES][VERSIONS]; /* NULL where a spec is refused */
	} settings[HOSTS][VERSIONS];			   /* by the version of the parent */
};

void catalogue_load(struct catalogue *catalogue);
void catalogue_release(struct catalogue *catalogue);

/* What one stack's processes hold, as far as the executors' dice have left it. */
struct presence {
	bool running, stopping;
	bool secret_file; /* the secret is in the sandbox, whether or not a process has read it */
	struct grants grants;
	int64_t renewed; /* when its `ttl` last had a right to begin */
	char head;	 /* the version that was last pushed to it */
};

struct simulation {
	const struct catalogue *catalogue;
	uint64_t seed, dice;
	bool verbose;

	int declared[NAMES]; /* a version, or UNDECLARED */
	int broken;	     /* the name whose file is invalid, or UNDECLARED */
	int host;
	unsigned commits;
	struct desired *desired; /* NULL until it has been fetched */
	int64_t now;

	unsigned incarnations;
	struct strings
		lasting_data; /* the incarnations that have been lasting, and are not erased */
	struct map records;
	struct map under_way; /* key -> struct action */
	struct observed observed;
	struct presence machine[NAMES];
	struct strings retried;
};

/* Ends the program with the seed, unless the promise holds. */
void promise(const struct simulation *simulation, bool holds, const char *words);

void promises_check_plan(const struct simulation *simulation, const struct plan *plan);
void promises_check_records(const struct simulation *simulation);
/* After each change of a record. */
void promises_check_data(struct simulation *simulation, const struct action *action);
void promises_check_settled(const struct simulation *simulation);

/* Follows on the machine what an action does, at its start or its end. The record is advanced. */
void grants_follow(struct simulation *simulation, const struct action *action, enum result result);
/* Checks after each pass that no stack has more than is allowed now. */
void grants_check(const struct simulation *simulation);
/* Whether the stack would be one too many. */
bool grants_lack_room(const struct simulation *simulation, const struct record *record);

void states_check_step(const struct simulation *simulation, enum record_state from,
		       enum record_state to);
/* Writes the record and reads it back, the first time that any history reaches its state. */
void states_check_stored(const struct simulation *simulation, const struct record *record);
/* Every arrow of the lifecycle has been taken by some history. */
bool states_are_covered(void);

void history_run(const struct catalogue *catalogue, uint64_t seed, bool verbose);
