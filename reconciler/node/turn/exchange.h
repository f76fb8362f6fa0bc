/* How files get into and out of a turn's sandbox: through scripts that run as the stack's user. */
#pragma once

#include "git/repo.h"
#include "model/run.h"
#include "node/services/capture.h"

/* In the turn's own /tmp. */
#define TURN_CHECKOUT "/tmp/checkout"

enum { TURN_GIT_TIMEOUT_S = 5 * 60, TURN_EXPORT_MAX = 64 << 20 };

struct turn_exchange {
	const char *data_dir;
	const struct run *run;
	const struct record *record;
	char *mirror;
	struct repo *repo;
	struct host *host;
};

/* Fills in the rest of one that has its first three members. */
int turn_exchange_open(struct turn_exchange *exchange, struct error *err);
void turn_exchange_release(struct turn_exchange *exchange);

/* The service for a turn's tasks. It is a store, which has no /src to tamper with. */
struct service turn_service(char *workdir);
/* Runs a shell script in the turn's sandbox. To print too much is FAULT_INPUT. */
int turn_exchange_run(const struct turn_exchange *exchange, const char *script,
		      const struct strings *arguments, int input, struct capture *capture,
		      struct error *err);

struct turn_bundle {
	const char *bytes;
	size_t size;
	unsigned budget;	/* the most commits that it may add to the run's head */
	const char *quarantine; /* a name in the run's directory that nothing else uses now */
};

/* Adds the commits to the mirror. Those that the run's stack cannot take are FAULT_INPUT. */
int turn_exchange_admit(const struct turn_exchange *exchange, const struct turn_bundle *bundle,
			char **head, unsigned *commits, struct error *err);
