#include "node/machine/host_start.h"

#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "node/embedded/embedded.h"
#include "node/machine/host_stop.h"
#include "node/machine/requirements.h"
#include "node/sandbox/filter.h"
#include "node/sandbox/outdated.h"
#include "node/systemd/assets.h"
#include "node/systemd/manager.h"

/* Present while the manager has read the templates that are installed. */
#define LOADED_FLAG HOST_RUN_DIRECTORY "/loaded"

enum { BOOT_TIMEOUT_MS = 30000, BOOT_PAUSE_MS = 4 };

/*
 * A machine has only one set of unit names, user ids and ports, so only one data directory may use
 * its systemd.
 */
static int claim_system(const struct host_state *state, struct error *err)
{
	scoped(host_state) other = { 0 };

	if (directory_make(HOST_RUN_DIRECTORY, 0755, err) < 0)
		return -1;

	owned_fd lock = directory_lock(HOST_RUN_DIRECTORY, LOCK_EX, err);

	if (lock < 0)
		return -1;
	if (file_exists(HOST_CLAIM) && host_state_read(HOST_CLAIM, &other, err) < 0)
		return -1;
	if (other.data_dir && !text_equal(other.data_dir, state->data_dir)) {
		error_set(err, FAULT_INPUT,
			  "this machine's systemd already runs the stacks of '%s'", other.data_dir);
		return error_hint(
			err, "set 'runtime: embedded', or run 'paddock shutdown --data-dir %s'",
			other.data_dir);
	}
	return host_state_save(state, err) < 0 ? -1 : host_state_write(HOST_CLAIM, state, err);
}

static int replace_host(const char *data_dir, bool embedded, int lock, struct error *err)
{
	scoped(host_state) state = { .data_dir = text_copy(data_dir), .boot_id = random_hex(8) };

	if (host_clear(data_dir, err) < 0)
		return error_wrap(err, "cannot clear up after the last host");
	if (!embedded)
		return claim_system(&state, err);
	if (embedded_boot(&state, lock, err) < 0)
		return error_wrap(err, "cannot boot the embedded host");
	return 0;
}

/* The embedded host counts as up once its journal is, since from then on no output is lost. */
static int await_boot(const char *data_dir, struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + BOOT_TIMEOUT_MS;
	owned(char) console = host_file(data_dir, HOST_FILE_CONSOLE);

	while (clock_left_ms(deadline_ms) > 0) {
		owned(host) host = NULL;

		if (host_find(data_dir, &host, err) < 0)
			break;

		owned(char) journal = host_path(host, JOURNAL_CONTROL_SOCKET);

		if (file_exists(journal))
			return 0;
		clock_sleep_ms(BOOT_PAUSE_MS);
	}
	error_set(err, FAULT_TRANSIENT, "the embedded host's systemd did not come up");
	return error_hint(err, "what it printed is in '%s'", console);
}

static int install_helpers(const struct host *host, struct error *err)
{
	owned(char) directory = host_path(host, HOST_HELPER_DIRECTORY);
	scoped(assets) helpers = { 0 };
	struct statvfs system;

	if (assets_load(ASSETS_HELPERS, &helpers, err) < 0 ||
	    directory_make(directory, 0755, err) < 0)
		return -1;
	/* Many machines mount /run so that nothing in it can be executed. */
	if (statvfs(directory, &system) == 0 && (system.f_flag & ST_NOEXEC) &&
	    mount("tmpfs", directory, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0)
		return error_errno(err, "cannot mount '" HOST_HELPER_DIRECTORY "'");
	return assets_install(&helpers, directory, 0755, err) < 0 ? -1 : filters_install(host, err);
}

static int install_templates(struct host *host, struct error *err)
{
	owned(char) units = host_path(host, HOST_UNIT_DIRECTORY);
	owned(char) users = host_path(host, HOST_USER_DIRECTORY);
	owned(char) flag = host_path(host, LOADED_FLAG);
	bool loaded = file_exists(flag);
	scoped(assets) templates = { 0 };

	if (assets_load(ASSETS_STACK_UNITS, &templates, err) < 0 ||
	    directory_make(users, 0755, err) < 0 || file_remove(flag, err) < 0 ||
	    outdated_units_keep(host, err) < 0)
		return -1;

	int replaced = assets_install(&templates, units, 0644, err);

	if (replaced < 0)
		return -1;
	if ((replaced > 0 || !loaded) && manager_command(host, "Reload", NULL, err, "") < 0)
		return -1;
	return file_replace_text(flag, "", (struct file_options){ 0 }, err);
}

static int boot_or_claim(const char *data_dir, bool embedded, int lock, struct error *err)
{
	scoped(error) ignored = { 0 };

	if (replace_host(data_dir, embedded, lock, err) == 0 &&
	    (!embedded || await_boot(data_dir, err) == 0))
		return 0;
	host_clear(data_dir, &ignored);
	return -1;
}

static int check_adoptable(const struct host *host, const char *data_dir, enum runtime_kind kind,
			   struct error *err)
{
	if (!text_equal(host_state_of(host)->data_dir, data_dir))
		error_set(err, FAULT_INPUT, "the data directory was moved from '%s' while in use",
			  host_state_of(host)->data_dir);
	else if (kind != RUNTIME_AUTO &&
		 host_state_of(host)->embedded != (kind == RUNTIME_EMBEDDED))
		error_set(err, FAULT_INPUT, "the stacks are running under the %s runtime",
			  host_kind_name(host));
	else
		return 0;
	return error_hint(err, "stop them first, with 'paddock shutdown'");
}

int host_start(const char *data_dir, enum runtime_kind kind, struct host **out, struct error *err)
{
	owned(host) host = NULL;

	if (requirements_enforce(data_dir, kind, err) < 0)
		return -1;

	owned_fd lock = host_lock(data_dir, err);

	if (lock < 0)
		return -1;
	if (host_find(data_dir, &host, err) < 0) {
		if (err->kind != FAULT_MISSING)
			return -1;
		error_release(err);
		if (boot_or_claim(data_dir, requirements_choose_embedded(kind), lock, err) < 0 ||
		    host_find(data_dir, &host, err) < 0)
			return -1;
	}
	/* An earlier start may have died while the host was still booting. */
	if (check_adoptable(host, data_dir, kind, err) < 0 ||
	    (host_state_of(host)->embedded && await_boot(data_dir, err) < 0) ||
	    host_open_bus(host, err) < 0 || install_helpers(host, err) < 0 ||
	    install_templates(host, err) < 0)
		return -1;
	*out = take(host);
	return 0;
}
