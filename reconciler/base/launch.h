/*
 * The launch file, which tells the launcher (helpers/launcher/) what command to run in which
 * sandbox. Only root writes and reads it. It is a sequence of strings that each end in NUL, so no
 * text from a spec is ever quoted or expanded on the way.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

/* Where Paddock's helper programs are inside a sandbox. */
#define LAUNCH_HELPERS "/.paddock"
/*
 * A file of root's, present only in a temporary stack, that holds its expiry in seconds since 1970.
 */
#define LAUNCH_EXPIRY "/run/paddock-expiry-1"
/*
 * Where a service with an image finds the stack's read-only root, since its own root is writable.
 */
#define LAUNCH_SKELETON "/run/.paddock"
/* The launcher tells systemd this, followed by the command's pid. */
#define LAUNCH_STATUS "The command is process "

/* The descriptor by which a holder (helpers/holder/) keeps the stack's user namespace. */
enum { LAUNCH_USERS_FD = 3 };

/*
 * With this variable, the launcher has a pipe as that descriptor. It closes the pipe once the
 * program runs, and otherwise first writes why it does not.
 */
#define LAUNCH_START_VARIABLE "PADDOCK_START_PIPE"
enum { LAUNCH_START_FD = 3 };

/* The exit statuses of a launcher that has not run its command, which are those of env(1). */
enum { LAUNCH_EXIT_REFUSED = 125, LAUNCH_EXIT_CANNOT_RUN, LAUNCH_EXIT_NOT_FOUND };

enum launch_flag {
	LAUNCH_AS_ROOT = 1 << 0,  /* in the holder's user namespace, where `user` is root */
	LAUNCH_RESTARTS = 1 << 1, /* systemd starts it again when it ends */
	LAUNCH_REPEATED = 1 << 2, /* Paddock runs it in a loop */
	LAUNCH_MOUNTS = 1 << 3,	  /* with LAUNCH_AS_ROOT: it may make mounts of its own */
};

enum launch_mount_flag {
	LAUNCH_READ_ONLY = 1 << 0,
	LAUNCH_RECURSIVE = 1 << 1, /* with what is mounted below the source */
	LAUNCH_OPTIONAL = 1 << 2,  /* left out if the source or the target does not exist */
	LAUNCH_JOINED = 1 << 3,	   /* the stack controls the source's end; see tree_open_joined() */
};

/* The paths are the manager's, except for `directory` and the targets, which are inside. */
struct launch {
	char *holder;	/* the file with the holder's pid */
	char *skeleton; /* the directory that the holder must have as its root */
	char *image;	/* a directory that replaces that root, or NULL */
	char *filter;	/* the file with the compiled system call filter */
	uid_t user;	/* and group; never 0 */
	unsigned flags;
	struct {
		struct launch_mount {
			char *source, *target;
			unsigned flags;
		} * items; /* bind mounts, made in this order */
		size_t count;
	} mounts;
	char *directory;
	struct strings argv;
	struct strings env; /* NAME=value; the whole environment */
};

void launch_add_mount(struct launch *launch, const char *source, const char *target,
		      unsigned flags);
void launch_encode(const struct launch *launch, struct buffer *into);
int launch_decode(const char *bytes, size_t size, struct launch *launch, struct error *err);
void launch_release(struct launch *launch);
