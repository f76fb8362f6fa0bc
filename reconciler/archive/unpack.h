/*
 * Makes the files of an archive whose sender is not trusted.
 *
 * It makes only regular files, directories and symbolic links, with no set-id bit and no owner from
 * the archive. Below the destination it goes from directory to directory by descriptor, and follows
 * no link, so nothing is written outside. A file replaces another only once it is whole.
 */
#pragma once

#include "archive/entry.h"

struct unpack_options {
	/*
	 * As for `cp -r`: if this is a directory, the top entry is made in it. Otherwise the top
	 * entry gets this path.
	 */
	const char *destination;
	/*
	 * The top entry's name, from pack_top_name(); any entry that is not at or below it is
	 * refused. With "." the destination itself is the top entry.
	 */
	const char *top_name;
	mode_t umask;
};

/* After a failure, the files that were whole by then stay. */
int unpack(const struct entry_source *source, const struct unpack_options *options,
	   struct copy_totals *totals, struct error *err);
