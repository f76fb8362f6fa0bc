#include "supervision/exit_marker.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define VERSION "1"
#define BEFORE "before "
#define DONE "done\n"

enum { MARKER_MAX = 4096 };

char *exit_marker_for_start(const char *present, const char *fingerprint, bool rollback)
{
	owned(char) heading = text_format(VERSION " %s\n", fingerprint);
	owned(char) earlier = text_format(BEFORE "%s", heading);

	if (!present)
		return take(heading);
	if (text_after(present, heading))
		return text_copy(present);
	if (rollback && strstr(present, earlier))
		return text_format("%s" DONE, heading);
	if (text_ends_with(present, "\n" DONE))
		return text_format("%s" BEFORE "%.*s\n", heading, (int)strcspn(present, "\n"),
				   present);
	return take(heading);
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
