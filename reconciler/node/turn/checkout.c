#include "node/turn/checkout.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "git/pack_export.h"
#include "node/sandbox/api_access.h"
#include "node/turn/notes.h"

/*
 * Reads $1 bytes of notes and then a pack. $2 to $5 are the branch, basis, head and persona. $6 is
 * the run's base, and $7 a hook or nothing.
 */
static const char check_out_script[] =
	"set -e; mkdir " TURN_HOME " " TURN_MAIN " " TURN_CHECKOUT "\n"
	"head -c \"$1\" >" TURN_NOTES "; cd " TURN_CHECKOUT "\n"
	"git init -q -b \"$2\"; echo \"$3\" >.git/shallow; git index-pack --stdin\n"
	"git --work-tree=" TURN_MAIN " read-tree -u --reset \"$3\"; rm .git/index\n"
	"git reset -q --hard \"$4\"; git tag basis \"$6\"\n"
	"git config user.name \"$5\"; git config user.email \"$5@paddock.invalid\"\n"
	"(" TURN_STATUS_COMMAND ") >" TURN_FIRST_STATUS "\n"
	"[ -n \"$7\" ] || exit 0\n"
	"hook=.git/hooks/reference-transaction; mkdir -p .git/hooks\n"
	"printf %s \"$7\" >$hook; chmod +x $hook";

/*
 * A commit draws on the same `autonomy_actions` as the calls of the API do, so git asks before it
 * moves the branch. A persona can remove the hook; its commits are counted again when the turn
 * ends.
 */
static char *make_hook(const struct turn_exchange *exchange, const char *branch)
{
	if (!exchange->run->workflow->autonomy_actions || !exchange->record->release->spec->control)
		return text_copy("");
	return text_format("#!/bin/sh\n"
			   "[ \"$1\" = prepared ] || exit 0\n"
			   "new=$(sed -n 's|^[^ ]* \\([^ ]*\\) refs/heads/%s$|\\1|p')\n"
			   "[ -n \"$new\" ] || exit 0\n"
			   "count=$(git rev-list --count $new ^%s 2>/dev/null) || exit 0\n"
			   "unset PADDOCK_URL PADDOCK_API_KEY\n"
			   "PADDOCK_DATA_DIR=" API_ACCESS_DIRECTORY " " LAUNCH_HELPERS
			   "/bin/paddock workflow count-commits %s $count\n",
			   branch, run_head(exchange->run), exchange->record->name);
}

int turn_check_out(const struct turn_exchange *exchange, const char *persona, struct error *err)
{
	const struct run *run = exchange->run;
	owned(char) branch = run_branch(run);
	owned(char) hook = make_hook(exchange, branch);
	owned_fd input = open(exchange->data_dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0400);
	scoped(buffer) notes = { 0 };
	scoped(strings) arguments = { 0 };
	scoped(capture) capture = { 0 };

	notes_compile(exchange->data_dir, run, &notes);
	if (input < 0 || fd_write_all(input, notes.data, notes.size) < 0)
		return error_errno(err, "cannot make a file in '%s'", exchange->data_dir);
	if (pack_export_history(exchange->mirror, run->basis, run_head(run), input, err) < 0)
		return -1;

	owned_fd reader = fd_reopen_reading(input);

	if (reader < 0)
		return error_errno(err, "cannot read a file in '%s'", exchange->data_dir);
	strings_addf(&arguments, "%zu", notes.size);
	strings_add_many(&arguments, branch, run->basis, run_head(run), persona, run_base(run),
			 hook);
	if (turn_exchange_run(exchange, check_out_script, &arguments, reader, &capture, err) < 0)
		return -1;
	if (capture.end.status == 0)
		return 0;
	/* Git's output stays out of the error, since that goes into the audit trail. */
	fputs(buffer_text(&capture.errors), stderr);
	return error_set(err, FAULT_TRANSIENT, "git cannot make a checkout in the stack");
}
