/* What a caller of the API wants done with a stack's files. */
#pragma once

#include "base/json.h"

enum file_operation {
	FILE_READ,
	FILE_WRITE,
	FILE_EDIT,
	FILE_LIST,
	FILE_SEARCH,
	FILE_COPY_IN,
	FILE_COPY_OUT,
};

/* The `const` texts are borrowed from the JSON that it was read from. */
struct file_request {
	enum file_operation operation;
	char *path;	     /* any bytes; a relative one counts from where a command would run */
	const char *service; /* whose view of the files; or NULL */
	bool root;

	uint64_t offset, depth, limit;
	struct buffer content; /* to write, or to put in place of `old` */
	struct buffer old;
	bool all;
	const char *pattern, *glob;
	char *top_name; /* of the archive that is copied in */
};

/* As the transcript and paddock-fileops call it. */
const char *file_operation_name(enum file_operation operation);
/* Whether its bytes are a stream, which has no time limit. */
bool file_operation_streams(enum file_operation operation);

/* Reads the body of the operation's route, and fills in the defaults. */
int file_request_from_json(enum file_operation operation, const json_t *json,
			   struct file_request *request, struct error *err);
/* The command that does it in the sandbox, and its input: see base/fileops.h. */
void file_request_argv(const struct file_request *request, struct strings *argv);
void file_request_input(const struct file_request *request, struct buffer *input);
/* What the transcript is to say at its start. */
json_t *file_request_transcript(const struct file_request *request);
void file_request_release(struct file_request *request);
