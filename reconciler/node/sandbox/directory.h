/* Where sandboxes are on the host, and which stacks have one. Nothing here asks systemd. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

#define SANDBOX_DIRECTORY HOST_RUN_DIRECTORY "/stacks"
/* In a sandbox's directory: the version of all in it, and the stack's user. They come first. */
#define SANDBOX_VERSION_FILE "version"
#define SANDBOX_VERSION "2"
#define SANDBOX_UID "uid"
/* In a sandbox's directory: the incarnation that it is for. It is written last. */
#define SANDBOX_INCARNATION "incarnation"

/* A file in a stack's sandbox directory, as the manager sees it, for the caller to free. */
char *sandbox_path(const char *stack, const char *name);
/*
 * The stack's traffic directory (supervision/traffic.h), as the caller reaches it. It frees that.
 */
char *sandbox_traffic(const struct host *host, const char *stack);
/* A file in that directory, as the manager sees it, for the caller to free. */
char *sandbox_traffic_path(const char *stack, const char *name);
/* The incarnation that the stack's sandbox is for, for the caller to free; or NULL. */
char *sandbox_incarnation(const struct host *host, const char *stack);
/* True if the sandbox of the record's name is there, and is of the record's incarnation. */
bool sandbox_is_prepared(const struct host *host, const struct record *record);
/* True if the sandbox of that name was left by an earlier incarnation. */
bool sandbox_is_foreign(const struct host *host, const struct record *record);
/* True if an earlier Paddock has made the stack's sandbox: see outdated.h. */
bool sandbox_is_outdated(const struct host *host, const char *stack);
/*
 * Has the reconciler wake the stack if it sleeps, and waits for that. `activity` gets the
 * descriptor of activity_begin(), also on failure.
 */
int sandbox_keep_awake(const struct host *host, const char *stack, int *activity,
		       struct error *err);
/* Fails with FAULT_MISSING, and says why the stack can run no command. */
int sandbox_refuse_absent(const struct host *host, const struct record *record, struct error *err);
/*
 * Adds the name of each stack that has a sandbox, which is the first thing made and the last
 * removed.
 */
int sandbox_list(const struct host *host, struct strings *names, struct error *err);
