#include "helpers/launcher/supervise.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "helpers/launcher/command.h"
#include "helpers/launcher/health.h"
#include "helpers/launcher/stop.h"

/* systemd's clock for a run starts a little before the launcher's. */
enum { CLOCKS_APART_MS = 2000 };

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

static void stop_on_request(struct running *running)
{
	owned(char) killed = stop_command(running);

	if (killed)
		unit_add_notice(running->unit, killed);
}

static void supervise_instance(struct running *running)
{
	bool unhealthy = health_watch(running);

	running->unit->state.stopping = true;
	unit_save(running->unit);
	if (unhealthy) {
		/* This stop is part of no action, so only the log tells of a kill. */
		free(stop_command(running));
		health_back_off(running);
	} else if (running->asked_to_stop) {
		stop_drain(running);
		stop_on_request(running);
	} else {
		stop_leftovers(running);
	}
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
		stop_on_request(running);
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

	if (running_start(&running, log, err) < 0)
		return -1;
	(unit->settings.instance_file ? supervise_instance : supervise_run)(&running);
	/* The next call may leave a process behind, which must hold none of the unit's locks. */
	unit_release(unit);
	output_finish(&running.output);
	process_exit_like(running.status);
}
