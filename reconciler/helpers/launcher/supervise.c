#include "helpers/launcher/supervise.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "helpers/launcher/command.h"
#include "helpers/launcher/health.h"
#include "helpers/launcher/stop.h"
#include "supervision/exit_marker.h"

/* systemd's clock for a run starts a little before the launcher's. */
enum { CLOCKS_APART_MS = 2000 };
/* An instance that hangs will never finish its requests, and its restart waits for the drain. */
enum { UNHEALTHY_DRAIN_S = 10 };

int supervise_connect_to_manager(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	owned_fd manager = path ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;

	if (manager < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return connect(manager, &address, sizeof(address)) < 0 ? -1 : fd_take(&manager);
}

/* Takes the text, which may be NULL, and passes it on to the action that asked for the stop. */
static void report(const struct running *running, char *text)
{
	if (text)
		unit_add_notice(running->unit, text);
	free(text);
}

/*
 * For `restart: on-failure`. systemd also takes a death by SIGTERM for a success, and cannot know
 * that a command which exits with 0 was stopped for being unhealthy. Both must lead to a restart.
 */
static void judge_exit(struct running *running, bool unhealthy)
{
	if (running->status == 0 && !unhealthy)
		exit_marker_set_done(running->unit->exit_marker);
	else
		running->status = W_EXITCODE(MAX(command_exit_status(running->status), 1), 0);
}

static void supervise_instance(struct running *running)
{
	int64_t timeout_s = running->unit->settings.stop_timeout_s;
	bool unhealthy = health_watch(running);

	running->unit->state.stopping = true;
	unit_save(running->unit);
	if (unhealthy) {
		/* This stop is part of no action, so only the log tells how it went. */
		free(stop_drain(running, MIN(timeout_s, UNHEALTHY_DRAIN_S)));
		free(stop_command(running));
		health_back_off(running);
	} else if (running->asked_to_stop) {
		report(running, stop_drain(running, timeout_s));
		report(running, stop_command(running));
	} else {
		stop_leftovers(running);
	}
	if (running->unit->settings.exit_marker && !running->asked_to_stop)
		judge_exit(running, unhealthy);
}

/* systemd stops a run in the same way when its time is up as when someone asks for that. */
static enum cron_result result_of_run(const struct running *running)
{
	int64_t limit_ms = running->unit->settings.timeout_s * 1000;
	int64_t elapsed_ms = clock_monotonic_ms() - running->unit->started_ms;

	if (!running->asked_to_stop)
		return running->status == 0 ? CRON_OK : CRON_FAILED;
	return elapsed_ms >= limit_ms - MIN(CLOCKS_APART_MS, limit_ms / 2) ? CRON_TIMEOUT :
									     CRON_INTERRUPTED;
}

/* For a job, an `init`, a cron service's run and a task. */
static void supervise_run(struct running *running)
{
	while (!running->ended && !running->asked_to_stop)
		running_wait(running, -1);

	struct cron_run run = { .result = result_of_run(running) };

	if (running->asked_to_stop)
		report(running, stop_command(running));
	if (!running->unit->settings.cron_file)
		return;
	stop_leftovers(running);
	run.exit_status = command_exit_status(running->status);

	owned(char) how = cron_run_describe(&run);

	if (run.result != CRON_OK)
		running_log(running, "the run of %s %s", running->unit->settings.subject, how);
	cron_file_end(&running->unit->cron_file, run.result, run.exit_status);
}

int supervise(const struct launch *launch, struct unit *unit, struct log_cap_options log,
	      int manager, struct error *err)
{
	scoped(running) running = { launch, unit, manager, .signals = -1, .output.pipe = -1 };

	if (exit_marker_is_done(unit->exit_marker)) {
		dprintf(manager, "READY=1");
		process_exit_like(0);
	}
	if (running_start(&running, log, err) < 0)
		return -1;
	(unit->settings.instance_file ? supervise_instance : supervise_run)(&running);
	/* The next call may leave a process behind, which must hold none of the unit's locks. */
	unit_release(unit);
	output_finish(&running.output);
	process_exit_like(running.status);
}
