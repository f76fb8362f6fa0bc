#include "node/sandbox/root.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "model/checkout.h"
#include "spec/stack/ports.h"

enum { COPY_MAX = 16 << 20 };

static const char *const directories[] = {
	"",
	"/dev",
	"/etc",
	"/etc/ssl",
	ROOT_HOME,
	LAUNCH_HELPERS,
	"/run/paddock",
	"/proc",
	"/src",
	"/state",
	"/tmp",
	"/usr",
	"/var",
	"/sys/fs/cgroup/cpu",
	"/sys/fs/cgroup/memory",
	"/sys/fs/cgroup/pids",
};

static const char *const links[][2] = {
	{ "/bin", "usr/bin" },
	{ "/sbin", "usr/sbin" },
	{ "/lib", "usr/lib" },
	{ "/lib64", "usr/lib64" },
	{ "/var/run", "../run" },
	{ "/var/tmp", "../tmp" },
	{ "/etc/mtab", "../proc/self/mounts" },
	{ "/etc/os-release", "../usr/lib/os-release" },
};

/* Only these public files are copied, so that the rest of the host's /etc stays hidden. */
static const char *const copied_files[] = {
	"/etc/debian_version", "/etc/ld.so.cache", "/etc/localtime",	   "/etc/mime.types",
	"/etc/protocols",      "/etc/services",	   "/etc/ssl/openssl.cnf",
};

static int make_directories_and_links(const char *root, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		owned(char) path = text_format("%s%s", root, directories[i]);

		if (directory_make(path, 0755, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		owned(char) path = text_format("%s%s", root, links[i][0]);

		if (!file_exists(path) && file_link(path, links[i][1], err) < 0)
			return -1;
	}
	return 0;
}

static int copy_files(const char *root, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(copied_files); i++) {
		owned(char) path = text_format("%s%s", root, copied_files[i]);
		scoped(buffer) contents = { 0 };
		struct stat status;

		if (stat(copied_files[i], &status) < 0 || !(status.st_mode & S_IROTH))
			continue;
		if (file_read(copied_files[i], COPY_MAX, &contents, err) < 0 ||
		    file_replace(path, contents.data, contents.size, (struct file_options){ 0 },
				 err) < 0)
			return -1;
	}
	return 0;
}

/*
 * "localhost" is only the IPv4 address, so that a server which binds to it listens where probes
 * connect.
 */
static char *hosts_text(const struct stack *spec)
{
	scoped(buffer) text = { 0 };
	scoped(strings) names = { 0 };
	char own[256] = "";

	buffer_add_text(&text, "127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n");
	stack_host_names(spec, &names);
	list_each (name, &names)
		buffer_printf(&text, "127.0.0.1 %s\n", *name);
	if (gethostname(own, sizeof(own) - 1) == 0)
		buffer_printf(&text, "127.0.0.1 %s\n", own);
	return buffer_take(&text);
}

static int generate_files(const char *root, const struct record *record, struct error *err)
{
	owned(char) hosts = hosts_text(record->release->spec);
	const char *revision = record->release->revision;
	unsigned id = record->uid;
	scoped(pairs) files = { 0 };

	pairs_setf(&files, "/etc/passwd",
		   "root:x:0:0::" ROOT_HOME ":/bin/sh\n"
		   "nobody:x:65534:65534::/:/usr/sbin/nologin\n"
		   "%s:x:%u:%u::%s:/bin/sh\n",
		   ROOT_USER, id, id, ROOT_HOME);
	pairs_setf(&files, "/etc/group", "root:x:0:\nnogroup:x:65534:\n%s:x:%u:\n", ROOT_USER, id);
	pairs_set(&files, "/etc/hosts", hosts);
	pairs_set(&files, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
	pairs_set(&files, "/etc/resolv.conf", "");
	pairs_setf(&files, "/run/paddock/revision", "%s\n", revision ? revision : "");
	list_each (file, &files) {
		owned(char) path = text_format("%s%s", root, file->key);

		if (file_replace_text(path, file->value, (struct file_options){ 0 }, err) < 0)
			return -1;
	}
	return 0;
}

int root_build(const char *root, const struct record *record, struct error *err)
{
	owned(char) checkout = text_format("%s" CHECKOUT_MOUNT, root);

	if (make_directories_and_links(root, err) < 0 || copy_files(root, err) < 0 ||
	    (record->release->terms.checkout && directory_make(checkout, 0755, err) < 0))
		return -1;
	return generate_files(root, record, err);
}
