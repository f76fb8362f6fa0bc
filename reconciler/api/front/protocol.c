#include "api/front/protocol.h"

#include <ctype.h>
#include <string.h>

const char *const visit_step_names[STEP_COUNT] = {
	[STEP_STACK] = "stack",
	[STEP_ENTER] = "enter",
	[STEP_DISMISS] = "dismiss",
	[STEP_UNKNOWN] = "unknown",
};

const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_SERVE] = "serve",
	[VERDICT_REDIRECT] = "redirect",
	[VERDICT_DISMISSED] = "dismissed",
	[VERDICT_PREFLIGHT] = "preflight",
	[VERDICT_STRANGER] = "stranger",
	[VERDICT_BAD_TOKEN] = "bad_token",
	[VERDICT_WRONG_KEY] = "wrong_key",
	[VERDICT_FOREIGN_PAGE] = "foreign_page",
	[VERDICT_SHARE_ENDED] = "share_ended",
	[VERDICT_CODE_SPENT] = "code_spent",
	[VERDICT_NO_COOKIES] = "no_cookies",
	[VERDICT_UNDECIDED] = "undecided",
	[VERDICT_NOT_FOUND] = "not_found",
	[VERDICT_ASLEEP] = "asleep",
	[VERDICT_STARTING] = "starting",
	[VERDICT_WAITING] = "waiting",
	[VERDICT_EXPIRED] = "expired",
	[VERDICT_REMOVED] = "removed",
	[VERDICT_FAILED] = "failed",
};

/* "//host" is refused too, since an application that redirects to its own path would leave. */
bool site_path_is_valid(const char *path)
{
	if (!path || path[0] != '/' || path[1] == '/' || path[1] == '\\' ||
	    strlen(path) > SITE_PATH_MAX)
		return false;
	while (isgraph((unsigned char)*path))
		path++;
	return !*path;
}
