#include "node/systemd/host.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

/*
 * The manager answers nobody while it reloads, which on a busy machine can take longer than
 * sd-bus's default of 25 s.
 */
enum { CALL_TIMEOUT_US = 3 * 60 * 1000 * 1000 };

struct host {
	struct host_state state;
	int process;	    /* the manager's open directory in /proc; safe from pid reuse */
	bool shares_mounts; /* the caller is in the manager's mount namespace */
	sd_bus *bus;
};

static bool is_manager(struct host *host, pid_t pid)
{
	scoped(host_state) claim = { 0 };
	scoped(error) ignored = { 0 };
	owned(char) directory = text_format("/proc/%d", pid);

	fd_close(&host->process);
	host->process = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	owned(char) path = text_format("/proc/self/fd/%d/root" HOST_CLAIM, host->process);

	return host->process >= 0 && host_state_read(path, &claim, &ignored) == 0 &&
	       text_equal(claim.boot_id, host->state.boot_id);
}

static int not_running(const char *data_dir, struct error *err)
{
	error_set(err, FAULT_MISSING, "no stacks are running from '%s'", data_dir);
	return error_hint(err, "start the reconciler with 'paddock serve'");
}

static int locate(struct host *host, struct error *err)
{
	/* PID 1 comes first: inside its namespaces, an embedded manager is PID 1 too. */
	if (!is_manager(host, 1) && !(host->state.pid > 0 && is_manager(host, host->state.pid)))
		return not_running(host->state.data_dir, err);
	host->shares_mounts = host_shares_namespace(host, "mnt");
	return 0;
}

int host_find(const char *data_dir, struct host **out, struct error *err)
{
	owned(host) host = xalloc(sizeof(*host));

	host->process = -1;
	if (host_state_load(data_dir, &host->state, err) < 0)
		return err->kind == FAULT_MISSING ? not_running(data_dir, err) : -1;
	if (locate(host, err) < 0)
		return -1;
	*out = take(host);
	return 0;
}

bool host_shares_namespace(const struct host *host, const char *kind)
{
	owned(char) own_path = text_format("/proc/self/ns/%s", kind);
	owned(char) its_path = text_format("ns/%s", kind);
	struct stat own, its;

	return stat(own_path, &own) == 0 && fstatat(host->process, its_path, &its, 0) == 0 &&
	       own.st_ino == its.st_ino;
}

static int join_namespace(const struct host *host, const char *kind)
{
	owned(char) path = text_format("ns/%s", kind);
	owned_fd namespace = openat(host->process, path, O_RDONLY | O_CLOEXEC);

	return namespace < 0 ? -1 : setns(namespace, 0);
}

/* Waits for a subprocess whose exit status is an errno value, and returns that value. */
static int await_code(pid_t child)
{
	int status = 0;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

/*
 * systemd closes the connection of a peer that has no pid in its PID namespace. The peer is the
 * process that called connect(), so a process is forked into that namespace to connect the socket
 * that it inherits.
 */
static int connect_from_inside(const struct host *host, int stream,
			       const struct sockaddr_un *address)
{
	pid_t child = fork();

	if (child == 0) {
		pid_t inside = join_namespace(host, "pid") < 0 ? -1 : fork();

		if (inside == 0)
			_exit(connect(stream, address, sizeof(*address)) < 0 ? errno : 0);
		_exit(await_code(inside));
	}
	errno = await_code(child);
	return errno ? -1 : 0;
}

int host_dial(const struct host *host, const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	/* A blocking connect() would wait if a stuck systemd had let its backlog fill up. */
	owned_fd stream = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (stream < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/root%s",
		 host->process, path);
	if (host_shares_namespace(host, "pid") ? connect(stream, &address, sizeof(address)) :
						 connect_from_inside(host, stream, &address))
		return -1;
	return fd_take(&stream);
}

int host_open_bus(struct host *host, struct error *err)
{
	owned_fd stream = host_dial(host, "/run/systemd/private");

	if (stream < 0)
		return error_errno(err, "cannot connect to systemd");
	host->bus = sd_bus_close_unref(host->bus);

	int result = sd_bus_new(&host->bus);

	if (result >= 0)
		result = sd_bus_set_method_call_timeout(host->bus, CALL_TIMEOUT_US);
	if (result >= 0)
		result = sd_bus_set_fd(host->bus, stream, stream);
	if (result >= 0) {
		fd_take(&stream);
		result = sd_bus_start(host->bus);
	}
	return result < 0 ? error_code(err, -result, "cannot connect to systemd") : 0;
}

int host_connect(const char *data_dir, struct host **out, struct error *err)
{
	owned(host) host = NULL;

	if (host_find(data_dir, &host, err) < 0 || host_open_bus(host, err) < 0)
		return -1;
	*out = take(host);
	return 0;
}

int host_connect_machine(struct host **out, struct error *err)
{
	owned(host) host = xalloc(sizeof(*host));

	host->process = open("/proc/1", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (host->process < 0)
		return error_errno(err, "cannot open '/proc/1'");
	host->shares_mounts = host_shares_namespace(host, "mnt");
	if (host_open_bus(host, err) < 0)
		return -1;
	*out = take(host);
	return 0;
}

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH };

static _Noreturn void relay_signals_to(pid_t child, const sigset_t *awaited)
{
	for (;;) {
		siginfo_t info;
		int status = 0, number = sigwaitinfo(awaited, &info);

		if (number == SIGCHLD) {
			pid_t ended = waitpid(child, &status, WNOHANG);

			if (ended < 0)
				_exit(EXIT_FAILURE);
			if (ended > 0)
				process_exit_like(status);
		} else if (number > 0 && (info.si_code != SI_KERNEL || number == SIGHUP)) {
			/*
			 * A terminal sends its signals to the forked process too, except for the
			 * hang-up.
			 */
			kill(child, number);
		}
	}
}

/* Only a new process can change its PID namespace. This returns in the new process alone. */
static int fork_inside(const struct host *host, struct error *err)
{
	owned_fd original = pidfd_open(getpid(), 0);
	sigset_t awaited, before;

	if (original < 0 || join_namespace(host, "pid") < 0)
		return error_errno(err, "cannot enter the host's PID namespace");
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(relayed); i++)
		sigaddset(&awaited, relayed[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &before);

	pid_t child = fork();

	if (child > 0)
		relay_signals_to(child, &awaited);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (child < 0)
		return error_errno(err, "cannot fork into the host");

	/*
	 * The parent has no pid in this namespace, so only its pidfd tells if it has died already.
	 */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
	    poll(&(struct pollfd){ .fd = original, .events = POLLIN }, 1, 0) > 0)
		_exit(EXIT_FAILURE);
	return 0;
}

int host_enter(struct host *host, struct error *err)
{
	bool same_pids = host_shares_namespace(host, "pid");

	if (same_pids && host->shares_mounts)
		return host->bus ? 0 : host_open_bus(host, err);
	/* sd-bus refuses to use a connection after a fork. */
	host->bus = sd_bus_close_unref(host->bus);
	if (!same_pids && fork_inside(host, err) < 0)
		return -1;
	if (join_namespace(host, "mnt") < 0)
		return error_errno(err, "cannot enter the host's mount namespace");
	if (locate(host, err) < 0)
		return -1;
	return host_open_bus(host, err);
}

int host_connect_inside(const char *data_dir, struct host **out, struct error *err)
{
	owned(host) host = NULL;

	if (host_find(data_dir, &host, err) < 0 || host_enter(host, err) < 0)
		return -1;
	*out = take(host);
	return 0;
}

int host_fork_inside_begin(const struct host *host)
{
	owned_fd own = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);

	return own < 0 || join_namespace(host, "pid") < 0 ? -1 : fd_take(&own);
}

void host_fork_inside_end(int own)
{
	setns(own, CLONE_NEWPID);
}

int host_join_mounts(const struct host *host)
{
	return join_namespace(host, "mnt");
}

void host_free(struct host *host)
{
	if (!host)
		return;
	sd_bus_close_unref(host->bus);
	fd_close(&host->process);
	host_state_release(&host->state);
	free(host);
}

sd_bus *host_bus(struct host *host)
{
	return host->bus;
}

const struct host_state *host_state_of(const struct host *host)
{
	return &host->state;
}

const char *host_data_dir(const struct host *host)
{
	return host->state.data_dir;
}

const char *host_kind_name(const struct host *host)
{
	return host->state.embedded ? "embedded" : "system";
}

const char *host_boot_id(const struct host *host)
{
	return host->state.boot_id;
}

char *host_path(const struct host *host, const char *path)
{
	if (host->shares_mounts)
		return text_copy(path);
	/*
	 * The path avoids the manager's pid, which another process may get after the manager has
	 * died. It would then lead to the machine's own /run.
	 */
	return text_format("/proc/%d/fd/%d/root%s", getpid(), host->process, path);
}
