/*
 * Running stock git for a user, with that user's directory, environment and configuration.
 * Private to this folder.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* A running git process. A zeroed struct stands for none. */
struct user_git {
	pid_t pid;
	FILE *socket;  /* its standard input and output; only read through the stream */
	int stderr_fd; /* a file with its standard error */
};

/* The arguments are those after "git", and end with NULL. */
int user_git_start(struct user_git *git, const char *const *arguments, struct error *err);
/* Sends one line to its standard input. A git that has ended shows at the next read. */
void user_git_send(struct user_git *git, const char *line);
/* Fills the error with what git has said on its standard error. Returns -1. */
int user_git_explain(const struct user_git *git, struct error *err);
/* Closes its input and waits for it to end. */
void user_git_release(struct user_git *git);

/* Runs git to its end, and gives its output without the last newline. */
int user_git_ask(const char *const *arguments, char **answer, struct error *err);
