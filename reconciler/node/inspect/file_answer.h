/*
 * Turns an answer of paddock-fileops into the result of its route. The stack can make that program
 * print anything, so root only splits the answer into fields, and holds it to the request's limit.
 */
#pragma once

#include "model/file_request.h"

/* The result has a member "transcript", for execs_end(). */
int file_answer_read(const struct file_request *request, const struct buffer *answer,
		     json_t **result, struct error *err);
/* Gives {files, size} from what a copy printed on standard error, or {} if that has no totals. */
json_t *file_answer_totals(const char *errors);
/*
 * Fills in the error for an exit status other than 0, and returns -1. `errors` is what it printed
 * on standard error. `cause` is why it was ended from outside, or NULL.
 */
int file_answer_failure(int status, const char *errors, const char *cause, struct error *err);
