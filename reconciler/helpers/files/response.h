/* Makes the response to a request, from the files below one directory. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "helpers/files/site.h"

struct response {
	enum status status;
	struct buffer head; /* with the body too, where that is not a file */
	int file;	    /* the body, or -1 */
	off_t offset, end;  /* the part of that file that is still to be sent */
};

/*
 * Fills a response whose `file` is -1, from a request and what request_parse()
 * said of it. Nothing here blocks.
 */
void response_make(const struct site *site, const struct request *request, enum status status,
		   struct response *response);
void response_release(struct response *response);
