/* Makes the response to a request, from the files below one directory. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "helpers/files/request.h"

struct response {
	enum status status;
	struct buffer head; /* with the body too, where that is not a file */
	int file;	    /* the body, or -1 */
	off_t size;	    /* how much of that file to send */
};

/*
 * Fills a response whose `file` is -1, from a request and what request_parse()
 * said of it. `root` is absolute and has no link in it. Nothing here blocks.
 */
void response_make(const char *root, const struct request *request, enum status status,
		   struct response *response);
void response_release(struct response *response);
