#include "cli/shutdown_host.h"

#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/notice.h"
#include "base/text.h"
#include "ledger/final_push.h"
#include "ledger/ledger.h"
#include "ledger/reserve.h"
#include "ledger/settings.h"
#include "model/layout.h"
#include "node/machine/host_stop.h"
#include "node/storage/storage.h"
#include "node/systemd/host.h"

enum { EXIT_TIMEOUT_MS = 30 * 1000 };

static int take_over(const char *data_dir, int *lock, struct error *err)
{
	scoped(notice) notice = notice_if_slow("waiting for the reconciler to end");

	for (int signal = SIGTERM;; signal = SIGKILL) {
		pid_t holder = 0, confirmed = 0;

		if (settings_lock(data_dir, lock, &holder, err) == 0)
			return 0;
		if (holder <= 0)
			return -1;

		/* Asked again with the handle open, so that a reused pid is never signalled. */
		owned_fd handle = pidfd_open(holder, 0);
		struct pollfd ended = { .fd = handle, .events = POLLIN };

		if (settings_lock(data_dir, lock, &confirmed, err) == 0)
			return 0;
		if (handle < 0 || confirmed != holder ||
		    pidfd_send_signal(handle, signal, NULL, 0) < 0)
			return -1;
		if (TEMP_FAILURE_RETRY(poll(&ended, 1, EXIT_TIMEOUT_MS)) <= 0 && signal == SIGKILL)
			return error_set(err, FAULT_TRANSIENT,
					 "the reconciler (pid %d) does not end", holder);
	}
}

static bool host_is_running(const char *data_dir)
{
	scoped(error) ignored = { 0 };
	owned(host) host = NULL;

	return host_connect(data_dir, &host, &ignored) == 0;
}

static int stop(const char *data_dir, struct error *err)
{
	scoped(notice) notice = notice_if_slow("waiting for the stacks to stop");

	return host_stop(data_dir, err) < 0 ? -1 : storage_unmount_all(data_dir, err);
}

static int stop_and_record(const char *data_dir, const char *actor, struct ledger *ledger,
			   struct error *err)
{
	owned(action) action = action_new(ACTION_SHUTDOWN, NULL, actor, NULL);
	scoped(error) ignored = { 0 };
	size_t count = 0;

	list_each (entry, ledger_records(ledger))
		count += record_is_live(entry->value);
	action->why = text_format("stopping %zu stack%s", count, plural(count));

	uint64_t operation = ledger_begin(ledger, action, NULL);

	/*
	 * The stop goes ahead even on a full disk. shutdown_host() flushes again afterwards, with
	 * the reserved space, and reports a failure.
	 */
	ledger_flush(ledger, &ignored);

	int result = stop(data_dir, err);

	ledger_end(ledger, operation, action,
		   &(struct outcome){ .result = result < 0 ? RESULT_FAILED : RESULT_OK,
				      .summary = result < 0 ? err->text : "their data is kept" },
		   NULL);
	return result;
}

int shutdown_host(const char *data_dir, const char *actor, struct error *err)
{
	owned(char) lock_path = layout_path(data_dir, LAYOUT_LOCK);
	owned_fd lock = -1;
	scoped(settings) settings = { 0 };
	scoped(error) unrecorded = { 0 };
	owned(ledger) ledger = NULL;

	if (!file_exists(lock_path))
		return 0;
	if (take_over(data_dir, &lock, err) < 0)
		return -1;
	error_release(err);
	if (settings_load(data_dir, &settings, &unrecorded) == 0 && settings.host)
		ledger_open(data_dir, settings.host, &ledger, &unrecorded);

	int result = ledger && ledger_records(ledger)->count > 0 && host_is_running(data_dir) ?
			     stop_and_record(data_dir, actor, ledger, err) :
			     stop(data_dir, err);

	if (ledger && reserve_flush(data_dir, ledger, &unrecorded) == 0) {
		scoped(notice) notice = notice_if_slow("waiting for the push of the audit trail");

		final_push(data_dir, &settings, ledger_trail(ledger), &unrecorded);
	}
	if (unrecorded.text)
		log_warning("%s", unrecorded.text);
	if (unrecorded.hint)
		log_info("hint: %s", unrecorded.hint);
	return result;
}
