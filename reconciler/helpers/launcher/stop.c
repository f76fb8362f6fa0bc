#include "helpers/launcher/stop.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "helpers/launcher/processes.h"
#include "supervision/lock.h"

/* No event tells that a lock or another's child has ended. The pause grows with the time waited. */
enum { PAUSE_MIN_MS = 2, PAUSE_MAX_MS = 100, PAUSE_SHARE = 16 };

struct patience {
	int64_t began_ms, deadline_ms;
};

static struct patience patience_for(int64_t limit_s)
{
	int64_t now_ms = clock_monotonic_ms();

	return (struct patience){ now_ms, now_ms + limit_s * 1000 };
}

static long long patience_s(const struct patience *patience)
{
	return (patience->deadline_ms - patience->began_ms) / 1000;
}

/* Returns false, without waiting, once the time is up. */
static bool wait_a_little(struct running *running, struct patience *patience)
{
	int64_t now_ms = clock_monotonic_ms();

	if (unit_must_hurry(running->unit))
		patience->deadline_ms = MIN(patience->deadline_ms, now_ms + HURRIED_STOP_S * 1000L);
	if (now_ms >= patience->deadline_ms)
		return false;
	running_wait(running, (int)MIN(PAUSE_MIN_MS + (now_ms - patience->began_ms) / PAUSE_SHARE,
				       PAUSE_MAX_MS));
	return true;
}

char *stop_drain(struct running *running, int64_t limit_s)
{
	const struct unit *unit = running->unit;
	struct patience patience = patience_for(limit_s);

	while (!running->ended && lock_is_held(unit->instance_file) && !unit_must_hurry(unit)) {
		if (wait_a_little(running, &patience))
			continue;

		char *text = text_format("was asked to stop with connections still in use, "
					 "after waiting %lld s for them",
					 patience_s(&patience));

		running_log(running, "%s %s", unit->settings.subject, text);
		return text;
	}
	return NULL;
}

/* A process that has been stopped, as by SIGSTOP, could not act on the signal. */
static void continue_all(void)
{
	scoped(processes) processes = { 0 };

	processes_list_all(&processes);
	processes_signal(&processes, SIGCONT);
}

/* Signals the processes, and returns whether they and the command have ended in time. */
static bool end_processes(struct running *running, void (*list)(struct processes *processes),
			  struct patience *patience)
{
	scoped(processes) processes = { 0 };

	list(&processes);
	processes_signal(&processes, (int)running->unit->settings.stop_signal);
	continue_all();
	while (!running->ended || !processes_have_ended(&processes))
		if (!wait_a_little(running, patience))
			return false;
	return true;
}

/* systemd kills any process that is forked meanwhile, once the launcher has ended. */
static void kill_all(struct running *running)
{
	scoped(processes) processes = { 0 };

	processes_list_all(&processes);
	processes_signal(&processes, SIGKILL);
	if (!running->ended)
		kill(running->command, SIGKILL);
	while (!running->ended)
		running_wait(running, -1);
}

char *stop_command(struct running *running)
{
	const struct supervision *settings = &running->unit->settings;
	struct patience patience = patience_for(settings->stop_timeout_s);

	if ((settings->stops_all || end_processes(running, processes_list_programs, &patience)) &&
	    end_processes(running, processes_list_all, &patience))
		return NULL;
	kill_all(running);

	char *text = text_format("was killed, since it had not stopped %lld s after SIG%s",
				 patience_s(&patience), sigabbrev_np((int)settings->stop_signal));

	running_log(running, "%s %s", settings->subject, text);
	return text;
}

void stop_leftovers(struct running *running)
{
	scoped(processes) left = { 0 };

	processes_list_all(&left);
	if (left.count == 0)
		return;
	/* A unit that has said that it stops would not stay loaded to show that it is done. */
	if (!running->unit->settings.exit_marker || running->status != 0)
		running_report_stop(running);
	free(stop_command(running));
}
