/* Reads the audit trail of a data directory. It needs neither the key nor a running reconciler. */
#pragma once

#include "audit/branch.h"
#include "audit/message.h"
#include "git/commit.h"
#include "identity/key.h"

struct history {
	struct repo *repo;
	char *host;
	char *tip;
};

/* A data directory with no trail yet is FAULT_MISSING. */
int history_open(struct history *history, const char *data_dir, struct error *err);
void history_release(struct history *history);

/* Adds a file of the newest commit. One that is not there, or no trail, is FAULT_MISSING. */
int history_read_file(const char *data_dir, const char *path, struct buffer *into,
		      struct error *err);

struct history_entry {
	struct commit commit;
	struct message message;
};

/* Reads one commit. A walk starts at the tip, and goes on with `commit.parent` until NULL. */
int history_read_entry(struct repo *repo, const char *id, struct history_entry *entry,
		       struct error *err);
void history_entry_release(struct history_entry *entry);

/* Succeeds only if the commit is signed with that key. */
int history_check_signature(struct repo *repo, const char *id, const struct public_key *signer,
			    struct error *err);
