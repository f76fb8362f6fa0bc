/* Calling the methods of systemd's manager over the bus. Every call waits for the answer. */
#pragma once

#include "node/systemd/host.h"

#define SYSTEMD_SERVICE "org.freedesktop.systemd1"
#define SYSTEMD_MANAGER SYSTEMD_SERVICE ".Manager"
#define SYSTEMD_PATH "/org/freedesktop/systemd1"
#define SYSTEMD_UNIT_PATH SYSTEMD_PATH "/unit"

/* The reply to ListUnitsByPatterns and ListUnitsByNames is an array of these. */
#define LISTED_UNIT "(ssssssouso)"

DEFINE_OWNED_AS(message, sd_bus_message, sd_bus_message_unref)
#define scoped_bus_error __attribute__((cleanup(sd_bus_error_free))) sd_bus_error

/*
 * Calls a method with arguments as sd_bus_message_append() takes them. `reply` may be NULL.
 * A unit or a process that systemd does not have is FAULT_MISSING.
 */
int manager_call(struct host *host, const char *method, sd_bus_message **reply, struct error *err,
		 const char *types, ...);
/* The same for work on the host as a whole: the error names the method, and is FAULT_TRANSIENT. */
int manager_command(struct host *host, const char *method, sd_bus_message **reply,
		    struct error *err, const char *types, ...);
/* For a call with nested arguments: make the message, append the arguments, and send it. */
int manager_message(struct host *host, const char *method, sd_bus_message **out, struct error *err);
int manager_send(struct host *host, sd_bus_message *message, sd_bus_message **reply,
		 struct error *err);
/* Fills `err` from what a failed sd-bus call returned and what systemd said. Returns -1. */
int manager_failure(int result, const sd_bus_error *said, struct error *err);
/* Has systemd read every unit file again, which is slow where there are many. */
int manager_reload(struct host *host, struct error *err);
