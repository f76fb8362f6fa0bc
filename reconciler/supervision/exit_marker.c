#include "supervision/exit_marker.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define VERSION "1"
#define DONE "done\n"

enum { MARKER_MAX = 4096 };

char *exit_marker_heading(const char *fingerprint)
{
	return text_format(VERSION " %s\n", fingerprint);
}

bool exit_marker_is_done(int marker)
{
	scoped(buffer) contents = { 0 };

	return marker >= 0 && fd_read_all(marker, MARKER_MAX, &contents) == 0 &&
	       text_ends_with(buffer_text(&contents), "\n" DONE);
}

/* If this fails, the command runs once more at the stack's next start. */
void exit_marker_set_done(int marker)
{
	if (marker >= 0 && fd_write_all(marker, DONE, sizeof(DONE) - 1) == 0)
		fdatasync(marker);
}
