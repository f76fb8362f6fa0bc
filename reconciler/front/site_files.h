/* The files in which Caddy finds the sites. model/site_file.h describes them. */
#pragma once

#include "base/error.h"
#include "front/sites.h"

struct site_files {
	char *directory;
	struct pairs files; /* host name -> the name of its file */
};

/* Reads what an earlier reconciler left, and adds it to `sites` as name -> struct site. */
int site_files_load(struct site_files *files, const char *data_dir, const struct config *config,
		    struct map *sites, struct error *err);
void site_files_release(struct site_files *files);
/* For a host that has no front any more. */
int site_files_remove_all(const char *data_dir, struct error *err);

/*
 * Makes the files match the sites. It goes on after a failure, and returns the first. A file that
 * cannot be changed is removed, which needs no free space.
 */
int site_files_write(struct site_files *files, const struct map *sites, struct error *err);
/* Caddy finds the site as it is. */
bool site_files_have(const struct site_files *files, const struct site *site);
/* Caddy would find something that is none of these sites. */
bool site_files_are_stale(const struct site_files *files, const struct map *sites);
