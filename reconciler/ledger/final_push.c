#include "ledger/final_push.h"

#include "base/clock.h"
#include "forge/protocol.h"
#include "git/remote_errors.h"
#include "ledger/remote_failure.h"
#include "model/layout.h"
#include "worker/subprocess.h"

enum { PUSH_TIMEOUT_MS = 20 * 1000 };

/* One run of `git push`. */
struct attempt {
	sd_event *loop;
	struct remote *remote;
	bool repeat; /* it was refused with a token that is still new */
	struct error *err;
};

static int sign_in(const json_t *settings, struct remote *remote, struct error *err)
{
	scoped(forge_config) config = { 0 };

	if (forge_config_from_json(settings, &config, err) < 0)
		return -1;
	return forge_sign_in_remote(&config, remote, err);
}

static void on_pushed(const struct subprocess_end *end, void *context)
{
	struct attempt *attempt = context;

	if (!end->ok) {
		remote_failure_explain(end, attempt->remote, attempt->err);
		attempt->repeat = remote_take_retry(attempt->remote, end->stderr_text);
	}
	sd_event_exit(attempt->loop, end->ok ? EXIT_SUCCESS : EXIT_FAILURE);
}

static int push_once(struct remote *remote, const struct trail *trail, bool *repeat,
		     struct error *err)
{
	__attribute__((cleanup(sd_event_unrefp))) sd_event *loop = NULL;
	int code = sd_event_new(&loop);

	*repeat = false;
	if (code < 0)
		return error_code(err, code, "cannot set up the event loop");

	struct attempt attempt = { .loop = loop, .remote = remote, .err = err };
	const struct subprocess_options options = { .timeout_ms = PUSH_TIMEOUT_MS,
						    .ended = on_pushed,
						    .context = &attempt };
	scoped(process) command = { 0 };
	struct subprocess *git = NULL;

	remote_push_command(remote, trail_tip(trail), trail_branch(trail), &command);
	if (subprocess_start(loop, &command, &options, &git, err) < 0)
		return -1;
	code = sd_event_loop(loop);
	*repeat = attempt.repeat;
	if (code < 0)
		return error_code(err, code, "the event loop failed");
	return code == EXIT_SUCCESS ? 0 : -1;
}

static int push(const struct settings *settings, struct remote *remote, const struct trail *trail,
		struct error *err)
{
	scoped(error) no_token = { 0 };
	bool repeat = false;

	/* Without the forge's token, git may still succeed with root's own credentials. */
	if (settings->forge && remote_is_http(remote))
		sign_in(settings->forge, remote, &no_token);
	while (push_once(remote, trail, &repeat, err) < 0) {
		if (no_token.text)
			return error_set(err, FAULT_TRANSIENT, "%s", no_token.text);
		if (!repeat)
			return -1;
		error_release(err);
		clock_sleep_ms(REMOTE_RETRY_MS);
	}
	return 0;
}

int final_push(const char *data_dir, const struct settings *settings, struct trail *trail,
	       struct error *err)
{
	owned(char) mirror = layout_path(data_dir, LAYOUT_REPOSITORY);
	struct trail_comparison comparison = { 0 };
	scoped(remote) remote = { 0 };

	if (trail_compare(trail, &comparison, err) < 0 ||
	    remote_init(&remote, settings->repo, mirror, err) < 0)
		return -1;
	if (comparison.foreign)
		error_set(err, FAULT_INPUT,
			  "the remote's copy has commits that this host did not write");
	else if (comparison.backlog == 0)
		return 0;
	else if (push(settings, &remote, trail, err) == 0)
		return trail_pushed(trail, trail_tip(trail), err);
	return error_wrap(err, "cannot push %s to %s; the next start tries again",
			  trail_branch(trail), remote.shown_url);
}
