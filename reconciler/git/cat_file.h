/*
 * A source of objects for libgit2 that asks `git cat-file`. Private to this folder.
 *
 * libgit2 knows only ids of the length of SHA-1. So it is given each SHA-256 id cut to that
 * length, also within commits and trees, and git is asked with the whole id again.
 */
#pragma once

#include "git/library.h"

struct cat_file;

/* Adds it to a database, which owns it from then on. git is started at the first question. */
int cat_file_attach(git_odb *objects, struct cat_file **out, struct error *err);

/* The id by which libgit2 can read the object of an id that git gave. The caller frees it. */
char *cat_file_short_id(struct cat_file *reader, const char *id);
/* Turns such an id into the one that git gave. The result is valid until the next read. */
const char *cat_file_whole_id(const struct cat_file *reader, const char *id);

/* The whole id of the object that a revision names. */
int cat_file_resolve(struct cat_file *reader, const char *revision, char **id, struct error *err);
