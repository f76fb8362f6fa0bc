#include "node/machine/storage_checks.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/storage/pool.h"
#include "node/systemd/host.h"

enum { PROGRAM_TIMEOUT_MS = 30000 };

#define GIGABYTE ((double)(1 << 30))

/* Takes the text. */
static void add(struct findings *findings, const char *name, enum finding_level level, char *text,
		const char *hint)
{
	*list_add(findings) = (struct finding){ name, level, text, text_copy(hint) };
}

static char *describe(const char *kind, int64_t free_bytes, int64_t size)
{
	return text_format("%s, with %.1fG free of %.1fG", kind, (double)free_bytes / GIGABYTE,
			   (double)size / GIGABYTE);
}

static struct pool_space measure_host(const char *data_dir)
{
	owned(char) existing = path_nearest_existing(data_dir);
	struct statvfs system = { 0 };

	statvfs(existing, &system);
	return (struct pool_space){ (int64_t)(system.f_blocks * system.f_frsize),
				    (int64_t)(system.f_bavail * system.f_frsize) };
}

/* The pool is mounted only while the host runs, and in its namespace. */
static bool measure_pool(const char *data_dir, struct pool_space *space)
{
	scoped(error) ignored = { 0 };
	owned(host) host = NULL;
	owned(char) mounted = host_find(data_dir, &host, &ignored) == 0 ?
				      host_path(host, data_dir) :
				      text_copy(data_dir);

	return pool_measure(mounted, space);
}

/* Temporary stacks are refused at about the headroom, often with a little more than that free. */
static bool is_down_to_headroom(const struct pool_space *pool)
{
	return pool->free < pool->headroom + pool->headroom / 4;
}

static void check_pool(const char *data_dir, int64_t wanted, struct findings *findings)
{
	owned(char) file = layout_path(data_dir, LAYOUT_POOL_FILE);
	struct pool_space host = measure_host(data_dir), pool = host;
	bool is_to_be_made = wanted && !file_exists(file);

	if (is_to_be_made && !file_exists(POOL_MKFS))
		add(findings, "storage", FINDING_FAILED, text_copy("'" POOL_MKFS "' is missing"),
		    "install the package 'btrfs-progs'");
	else if (is_to_be_made && host.free < wanted)
		add(findings, "storage", FINDING_FAILED,
		    describe("the pool does not fit on the host's disk", host.free, host.size),
		    "make 'storage.pool' smaller");
	else if (is_to_be_made || (!measure_pool(data_dir, &pool) && file_exists(file)))
		add(findings, "storage", FINDING_OK, text_copy("pool, which 'paddock serve' opens"),
		    STORAGE_ADVICE_ON_POOL);
	else if (is_down_to_headroom(&pool))
		add(findings, "storage", FINDING_WARNING,
		    describe("pool, too full for temporary stacks", pool.free, pool.size),
		    "delete checkpoints or stacks, or raise 'storage.pool'");
	else
		add(findings, "storage", FINDING_OK,
		    describe(STORAGE_NAME_POOL, pool.free, pool.size), STORAGE_ADVICE_ON_POOL);
}

static void check_storage(const char *data_dir, const struct storage_config *config,
			  struct findings *findings)
{
	struct pool_space host = measure_host(data_dir);
	scoped(error) err = { 0 };
	bool in_pool = false;

	if (geteuid() != 0)
		add(findings, "storage", FINDING_UNCHECKED, text_copy("only root can look at it"),
		    NULL);
	else if (pool_choose(data_dir, config, &in_pool, &err) < 0)
		add(findings, "storage", FINDING_FAILED, text_copy(err.text), err.hint);
	else if (in_pool)
		check_pool(data_dir, config->pool_bytes, findings);
	else
		add(findings, "storage", FINDING_OK,
		    describe(STORAGE_NAME_FILES, host.free, host.size), STORAGE_ADVICE_ON_FILES);
}

/* It does not reach for the repository; `paddock backup list` does. */
static void check_backup(const struct backup_config *config, struct findings *findings)
{
	scoped(process) restic = { 0 };
	scoped(buffer) version = { 0 };
	scoped(error) err = { 0 };

	strings_add_many(&restic.argv, "restic", "version");
	if (process_run(&restic, NULL, PROGRAM_TIMEOUT_MS, &version, &err) < 0)
		add(findings, "backup", FINDING_WARNING, text_copy(err.text),
		    "install the package 'restic'");
	else if (geteuid() == 0 && !file_exists(config->password_file))
		add(findings, "backup", FINDING_WARNING,
		    text_format("'%s' is missing", config->password_file),
		    "write the repository's password there, and keep a copy off this machine");
	else
		add(findings, "backup", FINDING_OK,
		    text_slice(buffer_text(&version), strcspn(buffer_text(&version), "\n")), NULL);
}

void storage_checks_add(const char *data_dir, const struct config *config,
			struct findings *findings)
{
	check_storage(data_dir, &config->storage, findings);
	if (config->backup.repository)
		check_backup(&config->backup, findings);
}
