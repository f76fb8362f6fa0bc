/* A real embedded host in a temporary data directory, as a cmocka fixture. It needs root. */
#pragma once

#include "node/systemd/host.h"

struct booted {
	char *data_dir;
	struct host *host;
};

/* The state is a struct booted. */
int booted_setup(void **state);
int booted_teardown(void **state);
#define booted_test(test) cmocka_unit_test_setup_teardown(test, booted_setup, booted_teardown)

/* Installs a unit file with these lines after "[Service]". */
void booted_define(struct booted *booted, const char *unit, const char *lines);
/* Calls a method such as "StartUnit", which only queues a job. */
void booted_order(struct booted *booted, const char *method, const char *unit);
/* Waits until the unit has no job and is in that state, such as "active". */
void booted_await(struct booted *booted, const char *unit, const char *state);
/* Fails the test with the error's text unless the result is 0. */
void booted_check(int result, const struct error *err);
