/*
 * Which transcripts there are, kept equal to the trail's tree, and the order in which their files
 * and the trail reach the disk. Each change here is part of the next commit.
 */
#pragma once

#include "audit/trail.h"
#include "model/record.h"
#include "transcript/transcript.h"

/* Only transcript_store.c changes the members. */
struct transcript_store {
	const char *data_dir;
	struct trail *trail;
	char *directory;
	int64_t keep_s;
	struct map all;	 /* the id, as text -> struct transcript */
	struct map live; /* the stack's name -> one of those */

	struct strings written; /* files that must be durable before the trail is */
	bool has_new_names;	/* and so must the directory */
	struct strings unused;	/* files that may go only once the trail is durable */
};

/*
 * Set the first two members before. `files` is the trail's tree, and `records` are the ledger's.
 * It also removes what a crash has left.
 */
int transcript_store_open(struct transcript_store *store, const struct pairs *files,
			  const struct map *records, struct error *err);
void transcript_store_release(struct transcript_store *store);

struct transcript *transcript_store_begin(struct transcript_store *store,
					  const struct record *record, uint64_t operation);
/* Call one of these two after each change to a live transcript. */
void transcript_store_stage(struct transcript_store *store, const struct transcript *transcript);
void transcript_store_end(struct transcript_store *store, struct transcript *transcript);
/* For a lasting stack: once its last part is old or large, begins another, and keeps only two. */
void transcript_store_rotate(struct transcript_store *store, struct transcript *transcript);

/* These two are as transcripts_keep() and transcripts_expire(). */
bool transcript_store_keeps(const struct transcript_store *store,
			    const struct transcript *transcript);
size_t transcript_store_expire(struct transcript_store *store);

/* `is_new` says that the file was made or replaced. */
void transcript_store_note_written(struct transcript_store *store, const char *path, bool is_new);
/* Makes those files durable. It tries each only once, since a second fdatasync() reports no loss.
 */
int transcript_store_sync(struct transcript_store *store, struct error *err);
/* Deletes the files that the trail no longer names. Call it once the trail is durable. */
void transcript_store_remove_unused(struct transcript_store *store);
