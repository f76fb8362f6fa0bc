/* Running skopeo, which parses what a registry sends, without root. */
#pragma once

#include "base/process.h"

struct skopeo_call {
	const char *command; /* "inspect" or "copy" */
	struct strings arguments;
	const char *repository;	 /* that the image comes from, with its registry */
	const char *auth_file;	 /* the host's `registry_auth_file`, or NULL */
	const char *auth_option; /* the command's option that names such a file */
	const char *directory;	 /* to run in, and the only one it may write to; or NULL */
	int64_t timeout_ms;
};

/*
 * Runs it as USER_SKOPEO, or as root in the cases that skopeo_files.h lists. Otherwise it is like
 * process_run().
 */
int skopeo_run(const struct skopeo_call *call, struct buffer *output, struct error *err);
void skopeo_call_release(struct skopeo_call *call);
