/*
 * A transcript tells what was done in one stack, from its provision to its end. It has one entry
 * for each commit of the trail about that stack, with what the trail must not have: arguments,
 * input and output.
 *
 * The entries stay on the host (transcript/lines.h). This struct is what the trail's tree says
 * about them, so it is signed, and changes only together with a commit.
 */
#pragma once

#include "base/json.h"

/* A directory of the data directory, for root alone, and one of the trail's tree. */
#define TRANSCRIPT_DIRECTORY "transcripts"
/*
 * An empty file in the data directory. It says that the trail comes from a backup, which has no
 * entries, and stays until the trail counts those as dropped.
 */
#define TRANSCRIPTS_NOT_RESTORED "transcripts-not-restored"

/* One file of entries. Old entries are dropped a whole part at a time. */
struct transcript_part {
	uint64_t first; /* the index of its first entry; those count from 1 */
	char *before;	/* the digest of the entries before that one */
	int64_t began;
	uint64_t size; /* of its file; the trail lacks it, since it tells how long a command is */
};

struct transcript {
	uint64_t id; /* the operation of its first entry */
	char *stack, *incarnation;
	char *api_key;	 /* the id of the key that requested the stack, or NULL */
	bool requested;	 /* so it ends with a final patch */
	bool of_preview; /* so developers who have signed in may read it */
	int64_t began;
	int64_t ended; /* 0 while the stack lives; afterwards nothing is added */

	uint64_t count; /* of entries, with those that have been dropped */
	uint64_t lost;	/* how many more could not be written */
	char *digest;	/* of all `count` entries */
	struct {
		struct transcript_part *items; /* oldest first; never empty */
		size_t count;
	} parts;

	/* The last copies that were made for forks, by which those find their origin. */
	struct strings copies;
};

void transcript_free(struct transcript *transcript);
DEFINE_OWNED(transcript)

/* Begins a part, which gets the next entry. */
void transcript_add_part(struct transcript *transcript, int64_t now);
void transcript_drop_oldest_part(struct transcript *transcript);
/* Leaves one part, which is empty. */
void transcript_drop_all_parts(struct transcript *transcript, int64_t now);
struct transcript_part *transcript_last_part(const struct transcript *transcript);
/* Remembers a copy for forks, and forgets the oldest if there are many. */
void transcript_note_copy(struct transcript *transcript, const char *copy);

/* These three return a path for the caller to free. The first is in the trail's tree. */
char *transcript_tree_path(const struct transcript *transcript);
char *transcript_part_path(const char *data_dir, const struct transcript *transcript,
			   const struct transcript_part *part);
/* A file that a stack has only until its transcript ends; `kind` is one of the two below. */
char *transcript_side_path(const char *data_dir, const char *incarnation, const char *kind);
#define TRANSCRIPT_MASKS "masks" /* see transcript/masks.h */
#define TRANSCRIPT_PATCH "patch" /* see node/apply/final_patch.h */

/* The size of the part's file now, or 0 if it is missing. */
uint64_t transcript_measure_part(const char *data_dir, const struct transcript *transcript,
				 const struct transcript_part *part);

json_t *transcript_to_json(const struct transcript *transcript);
int transcript_from_json(const json_t *json, struct transcript **out, struct error *err);
