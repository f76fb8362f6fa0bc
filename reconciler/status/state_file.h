/*
 * A struct that is kept in a file of the data directory, so that a restart neither repeats nor
 * forgets what people are told. Nothing else depends on such a file. So it is not synced, a write
 * that fails is only logged and tried again, and one that cannot be read counts as empty.
 */
#pragma once

#include "loop/alarm.h"
#include "loop/backoff.h"
#include "model/codec.h"

struct state_file {
	char *path;
	const struct codec *codec;
	const void *object;
	bool dirty;
	struct alarm write;
	struct backoff backoff;
};

/* The path of a file that each repository has, for the caller to free. NULL is the main one. */
char *state_file_path(const char *data_dir, const char *name, const char *repo);
/* Takes the path, and reads the file into the zeroed object. Neither struct may move afterwards. */
void state_file_open(struct state_file *file, sd_event *events, char *path,
		     const struct codec *codec, void *object);
/* Says that the object has changed. It is written after the delay, or with 0 at once. */
void state_file_save(struct state_file *file, int64_t delay_ms);
/* Writes what is still due, so call it before the object is released. */
void state_file_release(struct state_file *file);
