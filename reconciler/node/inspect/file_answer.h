/*
 * Turns an answer of paddock-fileops into the result of its route. The stack can make that program
 * print anything, so root only splits the answer into fields, and holds it to the request's limit.
 */
#pragma once

#include "model/file_request.h"

/* The result has a member "transcript", for execs_end(). */
int file_answer_read(const struct file_request *request, const struct buffer *answer,
		     json_t **result, struct error *err);
