/*
 * The client of the reconciler's API. With an API key, it gets a token first and renews it in time.
 */
#pragma once

#include "cli/cli.h"
#include "cli/client/transport.h"
#include "model/record.h"

/* Whether this is root on the host with no key, who can reach sandboxes and files directly. */
bool client_is_root(const struct invocation *cli);

/* For a process that was given a token and has no key: its requests carry that token. */
void client_use_token(const char *text);

/*
 * Sends a request and waits for the reply, however long it takes. The body may be NULL; for a
 * GET its texts and integers make the query. A refusal by the reconciler becomes the error.
 * A long wait for anything but a GET is explained on standard error; see progress.h.
 */
int client_call(const struct invocation *cli, const char *method, const char *path,
		const json_t *body, json_t **reply, struct error *err);

/* The same for a path below /v1/stacks/STACK, such as "/verify" or "". */
int client_call_stack(const struct invocation *cli, const char *method, const char *stack,
		      const char *below, const json_t *body, json_t **reply, struct error *err);

/* Posts to such a path to run an action, and waits for it. Any result but "ok" is an error. */
int client_operate(const struct invocation *cli, const char *stack, const char *below,
		   const json_t *body, json_t **operation, struct error *err);

/* Renews the token if it is due, and loads what streams need. Call it before each fork for one. */
int client_prepare_streams(const struct invocation *cli, struct error *err);
/* After that: posts to such a path with an upgrade. Release the carrier also after a failure. */
int client_open_stream(const struct invocation *cli, const char *stack, const char *below,
		       const json_t *body, struct carrier *carrier, struct error *err);

/* A stack's record, for root: from the reconciler, or from the audit trail while that is down. */
int client_record(const struct invocation *cli, const char *stack, struct record **out,
		  struct error *err);
