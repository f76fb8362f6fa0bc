/*
 * What personas leave for those after them. A note is a command's output, so it stays in the
 * data directory and never enters the audit trail. Turns count from 1.
 */
#pragma once

#include "base/buffer.h"
#include "model/run.h"

enum { NOTE_MAX = 16 << 10 };

/* The run's own directory, for the caller to free. */
char *notes_directory(const char *data_dir, const char *id);

int note_write(const char *data_dir, const struct run *run, size_t turn, const char *text,
	       struct error *err);
/* For the caller to free; NULL if the turn left none. */
char *note_read(const char *data_dir, const struct run *run, size_t turn);
/* Adds every turn so far, with its verdict and its note, and each failed check, as Markdown. */
void notes_compile(const char *data_dir, const struct run *run, struct buffer *into);
