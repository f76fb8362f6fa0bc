/*
 * One HTTP request through the stock `curl` program. Linking libcurl instead would add its
 * libraries to the start of every command, although only those with PADDOCK_URL need them.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

struct curl_request {
	const char *method, *url;
	const struct strings *headers; /* "Name: value" */
	const char *body;	       /* or NULL */
	bool has_time_limit;
};

/* A request under way. Set it to CURL_PROCESS_NONE first. */
struct curl_process {
	pid_t pid;
	int ended; /* becomes readable when the reply is complete */
	int options, output, stderr_fd;
};

#define CURL_PROCESS_NONE \
	{ \
		.ended = -1, .options = -1, .output = -1, .stderr_fd = -1 \
	}

int curl_process_start(struct curl_process *curl, const struct curl_request *request,
		       struct error *err);
/* Waits for the reply. An HTTP error status is not a failure of this function. */
int curl_process_finish(struct curl_process *curl, long *status, struct buffer *body,
			struct error *err);
void curl_process_release(struct curl_process *curl);
