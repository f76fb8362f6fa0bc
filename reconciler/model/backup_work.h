/* What the reconciler, or the command line, asks of the worker that runs restic. */
#pragma once

#include "model/codec.h"
#include "spec/host/storage_config.h"

/* One that was read from JSON owns its members. One built to be sent only borrows them. */
struct backup_work {
	char *data_dir;
	struct backup_config config;
	char *host;  /* its name in the audit trail */
	char *stack; /* NULL for the host's own files or, in a listing, for everything */
	char *copy;  /* the id of the copy that is sent, or that is to be made */

	/* For sending. */
	char *incarnation, *revision; /* of the stack */
	unsigned keep;		      /* 0 removes no earlier backup */
	bool may_create;	      /* the repository is made if it does not exist */

	/* For fetching. */
	char *id; /* NULL for the newest */
	bool in_pool;
};

json_t *backup_work_to_json(const struct backup_work *work);
int backup_work_from_json(const json_t *json, struct backup_work *work, struct error *err);
void backup_work_release(struct backup_work *work);

/* Fails, with a hint, if the host's file names no repository. */
int backup_require_config(const struct backup_config *config, struct error *err);
