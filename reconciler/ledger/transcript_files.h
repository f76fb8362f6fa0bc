/* What is still to be done to the files of transcripts when the trail is next flushed. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"

struct transcript_files {
	char *directory;
	struct strings written; /* they must be durable before the trail is */
	bool has_new_names;	/* and so must the directory */
	struct strings unused;	/* they may go only once the trail is durable */
};

void transcript_files_release(struct transcript_files *files);

/* `is_new` says that the file was made or replaced. */
void transcript_files_note_written(struct transcript_files *files, const char *path, bool is_new);
int transcript_files_sync(struct transcript_files *files, struct error *err);
/* A failure is only logged. Such a file is a stray from then on. */
void transcript_files_remove_unused(struct transcript_files *files);
/* Removes what a crash has left: files older than `keep_s` whose paths are no keys of `used`. */
void transcript_files_remove_strays(const struct transcript_files *files, const struct map *used,
				    int64_t keep_s);
