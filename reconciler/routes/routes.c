#include "routes/routes.h"

#include <string.h>

#include "base/text.h"
#include "routes/front/check.h"
#include "routes/front/entering.h"
#include "routes/front/sharing.h"
#include "routes/handlers.h"
#include "routes/handlers/transcripts.h"
#include "routes/propose/proposer.h"

static const struct route routes[] = {
	{ "GET", "/healthz", ACCESS_OPEN, get_health },
	{ "GET", "/metrics", ACCESS_ADMIN, get_metrics },
	{ "POST", "/v1/install", ACCESS_OPEN, post_install, "key ttl" },
	{ "GET", "/v1/front/check", ACCESS_OPEN, get_front_check,
	  "site step code share pass dismissed authorization from navigation preflight" },
	{ "POST", "/v1/passes", ACCESS_ADMIN, post_pass, "site path", .people = PERSON_VIEWER },
	{ "POST", "/v1/webhook", ACCESS_SIGNED, post_webhook },
	{ "POST", "/mcp", ACCESS_KEY, post_mcp, .relayed = true },

	{ "GET", "/v1/stacks", ACCESS_KNOWN, get_status, .people = PERSON_VIEWER },
	{ "GET", "/v1/events", ACCESS_KEY, get_events, .feeds = true, .people = PERSON_VIEWER },
	{ "POST", "/v1/stacks", ACCESS_KEY, post_stack,
	  "spec file parent name ttl ref secrets checkout wait", .needs_main = true },
	{ "GET", "/v1/stacks/*", ACCESS_VIEWER, get_status, .people = PERSON_VIEWER },
	{ "DELETE", "/v1/stacks/*", ACCESS_OWNER, delete_stack, "all", .needs_main = true,
	  .people = PERSON_ADMIN },
	{ "GET", "/v1/stacks/*/usage", ACCESS_VIEWER, get_usage, .people = PERSON_VIEWER },
	{ "GET", "/v1/stacks/*/grants", ACCESS_DEVELOPER, get_grants, .people = PERSON_VIEWER },
	{ "GET", "/v1/stacks/*/logs", ACCESS_VIEWER, get_logs,
	  "service after last since until grep since_us until_us limit", .outlasts_stack = true,
	  .people = PERSON_VIEWER },
	{ "GET", "/v1/stacks/*/transcript", ACCESS_OWNER, get_transcript, "id after limit",
	  .also_admits = caller_has_transcript, .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/service", ACCESS_INSIDE, post_service, "verb service replica",
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/verify", ACCESS_INSIDE, post_action, .action = ACTION_VERIFY,
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/exec", ACCESS_DEVELOPER, post_exec,
	  "argv service root cwd env stdin stdin_base64 timeout stream terminal", .streams = true },
	{ "POST", "/v1/stacks/*/commands", ACCESS_DEVELOPER, post_command,
	  "argv service root cwd env stdin stdin_base64 terminal timeout" },
	{ "GET", "/v1/stacks/*/commands", ACCESS_DEVELOPER, get_commands },
	{ "GET", "/v1/stacks/*/commands/output", ACCESS_DEVELOPER, get_command_output,
	  "id offset limit wait" },
	{ "POST", "/v1/stacks/*/commands/attach", ACCESS_DEVELOPER, post_command_attach, "id",
	  .streams = true },
	{ "POST", "/v1/stacks/*/commands/kill", ACCESS_DEVELOPER, post_command_kill, "id signal" },
	{ "POST", "/v1/stacks/*/forward", ACCESS_DEVELOPER, post_forward, "service port",
	  .streams = true },
	{ "GET", "/v1/stacks/*/diff", ACCESS_DEVELOPER, get_diff, "path format" },
	{ "POST", "/v1/stacks/*/files/read", ACCESS_DEVELOPER, post_files_read,
	  "path path_base64 service root offset limit" },
	{ "POST", "/v1/stacks/*/files/write", ACCESS_DEVELOPER, post_files_write,
	  "path path_base64 service root content content_base64" },
	{ "POST", "/v1/stacks/*/files/edit", ACCESS_DEVELOPER, post_files_edit,
	  "path path_base64 service root old old_base64 new new_base64 all" },
	{ "POST", "/v1/stacks/*/files/list", ACCESS_DEVELOPER, post_files_list,
	  "path path_base64 service root depth limit" },
	{ "POST", "/v1/stacks/*/files/search", ACCESS_DEVELOPER, post_files_search,
	  "path path_base64 service root pattern glob limit" },
	{ "POST", "/v1/stacks/*/propose", ACCESS_DEVELOPER, post_propose, "title body",
	  .needs_main = true },
	{ "POST", "/v1/stacks/*/files/archive", ACCESS_DEVELOPER, post_files_archive,
	  "path path_base64 service root direction name name_base64", .streams = true },
	{ "POST", "/v1/stacks/*/restart", ACCESS_DEVELOPER, post_action, .action = ACTION_RESTART,
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/renew", ACCESS_DEVELOPER, post_action, .action = ACTION_RENEW,
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/rotate", ACCESS_DEVELOPER, post_action, .action = ACTION_ROTATE },
	{ "POST", "/v1/stacks/*/tokens", ACCESS_DEVELOPER, post_token, "ttl subject" },
	{ "POST", "/v1/stacks/*/tokens/verify", ACCESS_DEVELOPER, post_token_verify, "token",
	  .verbatim = true },
	{ "GET", "/v1/stacks/*/checkpoints", ACCESS_DEVELOPER, get_checkpoints,
	  .people = PERSON_VIEWER },
	{ "POST", "/v1/stacks/*/checkpoints", ACCESS_DEVELOPER, post_checkpoint, "name",
	  .people = PERSON_DEVELOPER },
	{ "DELETE", "/v1/stacks/*/checkpoints", ACCESS_DEVELOPER, delete_checkpoint, "name",
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/restore", ACCESS_DEVELOPER, post_restore, "name",
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/reset", ACCESS_DEVELOPER, post_reset, .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/fork", ACCESS_OWNER, post_fork, "name count", .needs_main = true },
	{ "GET", "/v1/stacks/*/shares", ACCESS_ADMIN, get_shares, .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/shares", ACCESS_ADMIN, post_share, "ttl service",
	  .people = PERSON_DEVELOPER },
	{ "DELETE", "/v1/stacks/*/shares", ACCESS_ADMIN, delete_share, "id",
	  .people = PERSON_DEVELOPER },
	{ "POST", "/v1/stacks/*/migrate", ACCESS_ADMIN, post_migrate },
	{ "POST", "/v1/stacks/*/snapshot", ACCESS_ADMIN, post_action, .action = ACTION_SNAPSHOT },
	{ "POST", "/v1/stacks/*/pause", ACCESS_ADMIN, post_action, .action = ACTION_PAUSE,
	  .people = PERSON_ADMIN },
	{ "POST", "/v1/stacks/*/resume", ACCESS_ADMIN, post_action, .action = ACTION_RESUME,
	  .people = PERSON_ADMIN },
	{ "POST", "/v1/stacks/*/erase", ACCESS_ADMIN, post_action, .action = ACTION_ERASE },
	{ "POST", "/v1/stacks/*/recreate", ACCESS_ADMIN, post_action, .action = ACTION_RECREATE },

	{ "POST", "/v1/sync", ACCESS_KEY, post_sync, "stack fetch retry", .people = PERSON_ADMIN },
	{ "POST", "/v1/sweep", ACCESS_ADMIN, post_sweep, "dry_run" },
	{ "POST", "/v1/confirm", ACCESS_ADMIN, post_confirm, "stacks revision", .needs_main = true,
	  .people = PERSON_ADMIN },
	{ "POST", "/v1/plan", ACCESS_ADMIN, post_plan, "revision", .people = PERSON_VIEWER },
	{ "GET", "/v1/backups", ACCESS_ADMIN, get_backups, "stack" },
	{ "POST", "/v1/backups", ACCESS_ADMIN, post_backup, "stack host" },
	{ "POST", "/v1/backups/restore", ACCESS_ADMIN, post_backup_restore, "stack id",
	  .needs_main = true },
	{ "GET", "/v1/audit", ACCESS_ADMIN, get_audit,
	  "stack actor action result since until after limit order verify",
	  .people = PERSON_VIEWER },
	{ "GET", "/v1/audit/key", ACCESS_ADMIN, get_audit_key, .people = PERSON_VIEWER },
	{ "GET", "/v1/audit/verify", ACCESS_ADMIN, get_audit_verify, .people = PERSON_VIEWER },
	{ "POST", "/v1/runs", ACCESS_KEY, post_run, "workflow task", .needs_main = true },
	{ "GET", "/v1/runs", ACCESS_KEY, get_runs, .people = PERSON_VIEWER },
	{ "GET", "/v1/runs/*", ACCESS_KEY, get_run, .people = PERSON_VIEWER },
	{ "GET", "/v1/runs/*/diff", ACCESS_KEY, get_run_diff, "turn", .people = PERSON_VIEWER },
	{ "POST", "/v1/runs/*/stop", ACCESS_KEY, post_run_stop, .needs_main = true,
	  .people = PERSON_ADMIN },
	{ "POST", "/v1/stacks/*/turn/try", ACCESS_INSIDE, post_turn_try },
	{ "POST", "/v1/stacks/*/turn/commits", ACCESS_INSIDE, post_turn_commits, "count" },
	{ "GET", "/v1/keys", ACCESS_ADMIN, get_keys },
	{ "POST", "/v1/keys", ACCESS_ADMIN, post_key, "name role admin parents workflows expires" },
	{ "DELETE", "/v1/keys/*", ACCESS_ADMIN, delete_key },
	{ "GET", "/v1/sign-in", ACCESS_OPEN, get_sign_in },
	{ "POST", "/v1/sign-in/links", ACCESS_ADMIN, post_sign_in_link, "role ttl" },
	{ "POST", "/v1/sessions", ACCESS_OPEN, post_session, "link code verifier" },
	{ "GET", "/v1/sessions", ACCESS_ADMIN, get_sessions },
	{ "DELETE", "/v1/sessions", ACCESS_ADMIN, delete_sessions, "actor" },
	{ "GET", "/v1/session", ACCESS_KEY, get_session, .people = PERSON_VIEWER },
	{ "DELETE", "/v1/session", ACCESS_KEY, delete_session, .people = PERSON_VIEWER,
	  .signs_out = true },
	{ "GET", "/v1/secrets", ACCESS_ADMIN, get_secrets, .needs_main = true },
	{ "POST", "/v1/secrets", ACCESS_ADMIN, post_secret,
	  "stack name children value value_base64", .needs_main = true },
	{ "GET", "/v1/secrets/recipient", ACCESS_ADMIN, get_secret_recipient },
	{ "POST", "/v1/secrets/rotate", ACCESS_ADMIN, post_secret_rotate },
	{ "POST", "/v1/secrets/reencrypt", ACCESS_ADMIN, post_secret_reencrypt, "line" },
	{ "POST", "/v1/secrets/retire", ACCESS_ADMIN, post_secret_retire, "force",
	  .needs_main = true },

	{ "GET", "/v1/stacks/*/record", ACCESS_ROOT, get_record },
	{ "POST", "/v1/stacks/*/sessions", ACCESS_ROOT, post_root_exec,
	  "program arguments service root transcript" },
	{ "POST", "/v1/operations/*", ACCESS_ROOT, post_root_exec_end,
	  "exit_status error transcript" },
};

static bool matches(const char *pattern, const char *path, char **parameter)
{
	size_t before = strcspn(pattern, "*");

	if (!pattern[before])
		return text_equal(pattern, path);
	if (strncmp(pattern, path, before) != 0)
		return false;

	size_t length = strcspn(path + before, "/");

	if (length == 0 || !text_equal(pattern + before + 1, path + before + length))
		return false;
	*parameter = text_slice(path + before, length);
	return true;
}

const struct route *routes_find(const char *method, const char *path, char **parameter)
{
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		if (text_equal(routes[i].method, method) &&
		    matches(routes[i].path, path, parameter))
			return &routes[i];
	return NULL;
}

int route_check_members(const struct route *route, const json_t *body, struct error *err)
{
	scoped(strings) known = { 0 };
	const char *key = NULL;
	json_t *value = NULL;

	strings_split(&known, route->members ? route->members : "", " ");
	json_object_foreach ((json_t *)body, key, value) {
		if (strings_contain(&known, key))
			continue;

		owned(char) listed = strings_join(&known, ", ");

		error_set(err, FAULT_USAGE, "the request has an unknown member '%s'", key);
		return error_hint(err, "this route takes: %s", *listed ? listed : "nothing");
	}
	return 0;
}
