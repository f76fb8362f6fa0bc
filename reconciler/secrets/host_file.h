/* The files below the host's `secrets_dir`, and the rules for a value that a user gives. */
#pragma once

#include "model/release.h"

/* Half of what the kernel allows one environment variable. */
enum { SECRET_VALUE_MAX = 64 << 10 };

/*
 * Gives the value that the contents stand for, which may be empty, for the caller to free. `what`
 * names the contents in an error, which never quotes them.
 */
int secret_value_from(const struct buffer *contents, const char *what, char **value,
		      struct error *err);

/* The name of the stack that declares the release, for the caller to free. Slices share it. */
char *secret_declarer(const struct release *release);

/* The file of a stack, or the one that its children share. The caller frees these two paths. */
char *host_file_path(const char *secrets_dir, const char *stack, bool children, const char *name);
char *host_file_of(const char *secrets_dir, const struct release *release, const char *name);

/* The value may be empty. */
int host_file_read(const char *path, char **value, struct error *err);
/* Replaces the file atomically and durably. It and new directories from `secrets_dir` down are
 * root's alone. */
int host_file_write(const char *secrets_dir, const char *path, const struct buffer *contents,
		    struct error *err);
