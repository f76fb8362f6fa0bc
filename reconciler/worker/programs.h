/* Finds and starts Paddock's own programs, which are the files libexec/paddock-NAME. */
#pragma once

#include "base/process.h"

/* The directory with the programs, the helpers and the units, for the caller to free; or NULL. */
char *programs_directory(struct error *err);
/* Whether the file in that directory is one of these programs, as opposed to a sandbox's helper. */
bool programs_include(const char *file_name);

/*
 * Opens every program. Later starts execute these very files, even after an upgrade has replaced
 * them, so that a running reconciler never talks to a worker of another version. A program that
 * is missing is reported when it is needed.
 */
void programs_open(void);
/* A path by which `paddock` itself can be read; or NULL. */
const char *program_cli_path(struct error *err);

/*
 * Makes an empty `process` run paddock-NAME. The caller adds arguments, and passes it to
 * process_start() or subprocess_start(). The program starts as root: see worker/privileges.h.
 * One that gives up root gets almost none of the environment, which may hold secrets.
 */
int program_command(const char *name, struct process *process, struct error *err);
/*
 * The same reduction for a stock program that runs without root. Call it before setting variables.
 * `uses_network` keeps those for proxies, the resolver and certificates.
 */
void program_reduce_environment(struct process *process, bool uses_network);
/* For the started program: sets the name that `ps` and `top` show, which exec does not. */
void program_set_name(void);
/* Overwrites its first argument, which `ps` shows, with as much of the words as fits. */
void program_set_title(const char *words);
