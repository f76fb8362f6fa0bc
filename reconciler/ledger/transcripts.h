/*
 * The stacks' transcripts (transcript/transcript.h), which the ledger writes along with the trail.
 *
 * Each commit about a live stack adds one entry, and has the new digest in a trailer. The entry is
 * written first, so the trail never names one that is not there. If it cannot be written, the
 * commit is still made and counts it as lost, so a full disk delays no stop and no removal.
 */
#pragma once

#include "audit/trail.h"
#include "model/action.h"
#include "transcript/masks.h"
#include "transcript/transcript.h"

struct transcripts;

/*** For whoever makes a commit. ***/

/*
 * Adds details (transcript/details.h) to the entry of the very next commit, so call it right before
 * ledger_begin(), ledger_end() or ledger_log(). Without a `kind`, the entry has the action's name.
 */
void transcripts_add(struct transcripts *transcripts, const json_t *details);
/* Fails if the entry of the last commit could not be written, or could not be flushed. */
int transcripts_check_written(const struct transcripts *transcripts, struct error *err);
/*
 * Fails if the stack's transcript is too full for another command. One that `ends_work`, such as
 * `kill` or `propose`, has a little more room.
 */
int transcripts_check_room(const struct transcripts *transcripts, const struct record *record,
			   bool ends_work, struct error *err);
/* Adds what has to be masked in text about the stack. */
void transcripts_load_masks(const struct transcripts *transcripts, const struct record *record,
			    struct masks *masks);

/*** For readers. ***/

/* The id, as text -> struct transcript. It includes those that are due to be deleted. */
const struct map *transcripts_all(const struct transcripts *transcripts);
/* Its stack lives, or has ended less than `keep_logs` ago. */
bool transcripts_keep(const struct transcripts *transcripts, const struct transcript *transcript);

/*
 * Drops those that are no longer kept as part of the next commit, and returns how many there were.
 * Their files go once that commit is durable.
 */
size_t transcripts_expire(struct transcripts *transcripts);

/*** For the ledger. ***/

struct transcript_sources {
	const char *data_dir;
	struct trail *trail;
	const struct map *records, *requests;
};

/* `files` is the trail's tree. The sources must outlive the transcripts. */
int transcripts_open(const struct transcript_sources *sources, const struct pairs *files,
		     struct transcripts **out, struct error *err);
void transcripts_free(struct transcripts *transcripts);
DEFINE_OWNED(transcripts)
/* Writes the entry for a commit, and makes that. The records are as the commit leaves them. */
void transcripts_commit(struct transcripts *transcripts, const struct action *action,
			const struct trail_entry *commit);
/*
 * Makes the entries durable, then the trail, and then deletes the files that it no longer names.
 * Only the trail can fail it.
 */
int transcripts_flush(struct transcripts *transcripts, struct error *err);
