/*
 * The directory of a detached command, which only root can reach. It is all that the reconciler and
 * its workers share with the command's supervisor (node/detached/supervisor.h). So either side can
 * end, or be of a newer version, without the other noticing.
 */
#pragma once

#include "base/json.h"

/* In the data directory, with a directory for each id. The number is that of the whole format. */
#define DETACHED_DIRECTORY "commands/v1"

#define DETACHED_START "start.json" /* see scheduler/detached/command.h */
#define DETACHED_END "end"
#define DETACHED_OUTPUT "output" /* see output.h */
#define DETACHED_GROUP "group"	 /* the directory of the command's control group */
#define DETACHED_INPUT "input"	 /* a named pipe, which leads to the command's standard input */
/* A named pipe for requests. The command runs for as long as this has a reader. */
#define DETACHED_CONTROL "control"

enum detached_request_kind {
	DETACHED_SIGNAL,
	DETACHED_RESIZE,
	DETACHED_STOP, /* SIGTERM to all of its processes, and later SIGKILL */
	DETACHED_KILL, /* SIGKILL to all of them */
};

/* A pipe takes this in one piece. */
struct detached_request {
	uint32_t kind;
	uint32_t number; /* for the first two kinds, as in PACKET_SIGNAL and PACKET_RESIZE */
	char cause[248]; /* of its end, for the last two kinds */
};

struct detached_end {
	int64_t moment;
	int exit_status; /* -1 if it has none */
	char *cause;	 /* what ended it from outside, or ended with it; or NULL */
};

/* The directory of the command with that id, for the caller to free. */
char *detached_directory(const char *data_dir, const char *id);
/* Makes the directory, and takes all the space that the supervisor will write to. */
int detached_make(const char *directory, struct error *err);
/* Opens one of the files, without blocking. Returns -1 with errno set. */
int detached_open(const char *directory, const char *name, int flags);

/*
 * Opens the pipe for requests, on which poll() reports POLLERR once the command has ended.
 * `control` gets -1 if that is so already.
 */
int detached_connect(const char *directory, int *control, struct error *err);
/* Waits at most that long for the end. */
bool detached_has_ended(int control, int timeout_ms);
/* Does not wait for the supervisor, and succeeds if the command has ended. */
int detached_ask(int control, const struct detached_request *request, struct error *err);

int detached_write_end(const char *directory, const struct detached_end *end, struct error *err);
/*
 * Reads the open DETACHED_END of a command that has ended. If no end was written, it gives one that
 * says so, and returns false.
 */
bool detached_read_end(int file, struct detached_end *end);
/* Sets `state`, `exit_status` and `cause`. A NULL end is that of a command that runs. */
void detached_end_show(const struct detached_end *end, json_t *object);
void detached_end_release(struct detached_end *end);
