/* Lays out a turn's /tmp: the checkout of the run's branch, the main branch's files, the notes. */
#pragma once

#include "node/turn/exchange.h"

#define TURN_MAIN "/tmp/main"
#define TURN_HOME "/tmp/home"
#define TURN_NOTES "/tmp/notes"

/* Lists the paths that differ from the checkout's last commit, as `git status` does. */
#define TURN_STATUS_COMMAND \
	"git status --porcelain --untracked-files=normal --ignore-submodules=all"
/* What that lists in a new checkout, as it can when .gitattributes and a file disagree. */
#define TURN_FIRST_STATUS "/tmp/first-status"

/* The turn's holder must be running, and its /tmp be empty. */
int turn_check_out(const struct turn_exchange *exchange, const char *persona, struct error *err);
