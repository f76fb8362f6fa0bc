/* Writes a file, or a directory with all that is in it, as a tar archive. */
#pragma once

#include "archive/entry.h"
#include "base/strings.h"

struct packed {
	struct copy_totals totals;
	uint64_t left_out; /* FIFOs, sockets and devices, and files that went or grew meanwhile */
	struct strings warnings; /* a line for each of the first few, and one for the rest */
};

/*
 * What the archive of a path calls its top entry, for the caller to free: the last component. It is
 * "." if the path stands for what a directory holds, as "src/." does.
 */
char *pack_top_name(const char *path);

/*
 * It follows no symbolic link, and writes a file with several names once for each. After a failure
 * the archive has no end marker, so that it cannot be taken for a whole one.
 */
int pack(const char *path, int to, struct packed *packed, struct error *err);
void packed_release(struct packed *packed);
