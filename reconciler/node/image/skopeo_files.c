#include "node/image/skopeo_files.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "worker/privileges.h"

/* Below SKOPEO_FILES. skopeo's HOME has root's own settings in this directory. */
#define USER_SETTINGS "home/.config/containers"
/* A glob for the two directories that settings come from. */
#define SETTINGS "{/etc/containers," SKOPEO_FILES "/" USER_SETTINGS "}"

enum { FILE_MAX = 16 << 20, DEPTH_MAX = 16 };

/* One file or directory that skopeo reads. */
struct source {
	const char *variable; /* the environment variable that says where it is, or NULL */
	const char *fallback; /* where it is without that variable; "~" is root's home; or NULL */
	const char *below;    /* appended to either */
	const char *copy;     /* below SKOPEO_FILES: the variable's new value, before `below` */
};

/* See containers-auth.json(5), containers-registries.conf(5) and their neighbours. */
static const struct source sources[] = {
	{ "REGISTRY_AUTH_FILE", NULL, "", "login.json" },
	{ "XDG_CONFIG_HOME", "~/.config", "/containers/auth.json", "home/.config" },
	{ "DOCKER_CONFIG", "~/.docker", "/config.json", "home/.docker" },
	{ NULL, "~", "/.dockercfg", "home" },
	{ NULL, "~", "/.config/containers/certs.d", "home" },
	{ NULL, "~", "/.config/containers/policy.json", "home" },
	{ NULL, "~", "/.config/containers/registries.conf", "home" },
	{ NULL, "~", "/.config/containers/registries.conf.d", "home" },
	{ NULL, "~", "/.config/containers/registries.d", "home" },
	{ NULL, "/var/lib", "/containers/sigstore", "home/.local/share" },
	{ "CONTAINERS_REGISTRIES_CONF", NULL, "", "registries.conf" },
	{ "SSL_CERT_FILE", NULL, "", "authorities.pem" },
	{ NULL, "/etc/containers", "/certs.d", "etc/containers" },
	{ NULL, "/etc/containers", "/policy.json", "etc/containers" },
	{ NULL, "/etc/containers", "/registries.conf", "etc/containers" },
	{ NULL, "/etc/containers", "/registries.conf.d", "etc/containers" },
	{ NULL, "/etc/containers", "/registries.d", "etc/containers" },
	{ NULL, "/etc/docker", "/certs.d", "etc/docker" },
};

static int make_directory(const char *path, struct error *err)
{
	if (file_exists(path))
		return 0;

	owned(char) parent = path_parent(path);

	if (make_directory(parent, err) < 0)
		return -1;
	if (mkdir(path, 0700) < 0 || chown(path, USER_SKOPEO, USER_SKOPEO) < 0)
		return error_errno(err, "cannot create '%s'", path);
	return 0;
}

/* Follows links, since they may lead to where only root can read. What is absent stays absent. */
static int copy_tree(const char *from, const char *to, int depth, struct error *err)
{
	const struct file_options private = { .mode = 0400, .owner = USER_SKOPEO };
	owned(char) parent = path_parent(to);
	scoped(buffer) contents = { 0 };
	scoped(strings) names = { 0 };
	struct stat status;

	if (stat(from, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR ?
			       0 :
			       error_errno(err, "cannot read '%s'", from);
	if (S_ISREG(status.st_mode)) {
		if (make_directory(parent, err) < 0 ||
		    file_read(from, FILE_MAX, &contents, err) < 0)
			return -1;
		return file_replace(to, buffer_text(&contents), contents.size, private, err);
	}
	/* The depth ends a circle of links. */
	if (!S_ISDIR(status.st_mode) || depth == DEPTH_MAX)
		return 0;
	if (make_directory(to, err) < 0 || directory_list(from, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) original = text_format("%s/%s", from, *name);
		owned(char) copy = text_format("%s/%s", to, *name);

		if (copy_tree(original, copy, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

/* skopeo takes an empty variable for one that is not set. */
static const char *variable_value(const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	return value && *value ? value : NULL;
}

static const char *roots_home(void)
{
	const char *home = variable_value("HOME");
	const struct passwd *root = home ? NULL : getpwuid(0);

	return home ? home : root ? root->pw_dir : "/root";
}

/* `top` is the directory that will be mounted at SKOPEO_FILES. */
static int copy_source(const struct source *source, const char *top, struct process *skopeo,
		       struct error *err)
{
	const char *chosen = variable_value(source->variable);
	const char *place = chosen ? chosen : source->fallback;

	if (!place)
		return 0;

	bool in_home = !chosen && *place == '~';
	owned(char) from = text_format("%s%s%s", in_home ? roots_home() : "", place + in_home,
				       source->below);
	owned(char) to = text_format("%s/%s%s", top, source->copy, source->below);

	if (chosen)
		pairs_setf(&skopeo->env, source->variable, SKOPEO_FILES "/%s", source->copy);
	return copy_tree(from, to, 0, err);
}

/* This is where `skopeo login` writes unless it is told otherwise. */
static int copy_default_login(const char *top, struct process *skopeo, struct error *err)
{
	const char *runtime = variable_value("XDG_RUNTIME_DIR");
	owned(char) from = runtime ? text_format("%s/containers/auth.json", runtime) :
				     text_copy("/run/containers/0/auth.json");
	owned(char) directory = text_format("%s/run/containers", top);
	owned(char) to = text_format("%s/auth.json", directory);

	pairs_set(&skopeo->env, "XDG_RUNTIME_DIR", SKOPEO_FILES "/run");
	return make_directory(directory, err) < 0 ? -1 : copy_tree(from, to, 0, err);
}

static int copy_all(const char *auth_file, const char *top, struct process *skopeo,
		    struct error *err)
{
	owned(char) home = text_format("%s/home", top);
	owned(char) auth_copy = text_format("%s/%s", top, path_name(SKOPEO_AUTH_FILE));

	pairs_set(&skopeo->env, "HOME", SKOPEO_FILES "/home");
	/* These would lead to directories of root's. */
	pairs_set(&skopeo->env, "XDG_DATA_HOME", SKOPEO_FILES "/home/.local/share");
	pairs_set(&skopeo->env, "TMPDIR", "/tmp");
	if (make_directory(home, err) < 0 || copy_default_login(top, skopeo, err) < 0 ||
	    (auth_file && copy_tree(auth_file, auth_copy, 0, err) < 0))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (copy_source(&sources[i], top, skopeo, err) < 0)
			return -1;
	return 0;
}

static void find_files(const char *pattern, struct strings *paths)
{
	glob_t found = { 0 };

	if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
		strings_add_array(paths, (const char *const *)found.gl_pathv);
	globfree(&found);
}

/* Adds the words of the TOML or YAML files that match the glob, without their comments. */
static void read_words(const char *pattern, struct strings *words)
{
	scoped(strings) paths = { 0 };

	find_files(pattern, &paths);
	list_each (path, &paths) {
		owned(char) text = file_read_text(*path);
		scoped(strings) lines = { 0 };

		strings_split(&lines, text ? text : "", "\n");
		list_each (line, &lines)
			strings_split(words, strsep(&(char *){ *line }, "#"), " \t\r\"'=,[]{}");
	}
}

/* An array of the JSON files that match the glob. skopeo itself reports one that is not valid. */
static json_t *read_documents(const char *pattern)
{
	scoped(strings) paths = { 0 };
	json_t *documents = json_array();

	find_files(pattern, &paths);
	list_each (path, &paths)
		json_array_append_new(documents, json_load_file(*path, 0, NULL));
	return documents;
}

/* For a path in a directory, or a repository in a registry. */
static bool is_within(const char *name, const char *outer)
{
	const char *rest = text_after(name, outer);

	return rest && (!*rest || *rest == '/');
}

/* A helper is a program that may use any of root's files. A registry's mirror can have one too. */
static bool uses_credential_helper(const char *repository)
{
	owned(json) logins = read_documents(
		SKOPEO_FILES "/{auth.json,login.json,run/containers/auth.json," USER_SETTINGS
			     "/auth.json,home/.docker/config.json}");
	scoped(strings) words = { 0 };
	const char *registry = NULL;
	json_t *helper = NULL;

	read_words("{" SETTINGS "," SKOPEO_FILES "}/registries.conf{,.d/*.conf}", &words);
	if (strings_contain(&words, "credential-helpers"))
		return true;
	strings_add(&words, repository);
	json_each (login, logins)
		json_object_foreach (json_object_get(login, "credHelpers"), registry, helper)
			list_each (word, &words)
				if (is_within(*word, registry))
					return true;
	return false;
}

/* Adds every absolute path among the values of a policy: those of its keys and certificates. */
static void add_paths(const json_t *value, struct strings *paths)
{
	const char *key = NULL;
	json_t *member = NULL;

	if (json_is_string(value) && *json_string_value(value) == '/')
		strings_add(paths, json_string_value(value));
	json_each (item, value)
		add_paths(item, paths);
	json_object_foreach ((json_t *)value, key, member)
		add_paths(member, paths);
}

/* Adds the paths of the keys, certificates and signatures that the settings name. */
static void list_named_paths(struct strings *paths)
{
	owned(json) policies = read_documents(SETTINGS "/policy.json");
	const char *authorities = variable_value("SSL_CERT_DIR");
	scoped(strings) words = { 0 };

	add_paths(policies, paths);
	strings_split(paths, authorities ? authorities : "", ":");
	read_words(SETTINGS "/registries.d/*.yaml", &words);
	list_each (word, &words)
		if (text_after(*word, "file://"))
			strings_add(paths, text_after(*word, "file://"));
}

/*
 * Mounts the copy over a directory in /etc, after adding the files in it that the settings name.
 * That hides the rest, such as Podman's units, which may hold secrets.
 */
static int cover_original(const char *directory, const struct strings *named, struct error *err)
{
	owned(char) cover = text_format(SKOPEO_FILES "%s", directory);

	if (!file_exists(directory))
		return 0;
	if (make_directory(cover, err) < 0)
		return -1;
	list_each (path, named) {
		owned(char) copy = text_format(SKOPEO_FILES "%s", *path);

		if (is_within(*path, directory) && !strstr(*path, "/..") &&
		    copy_tree(*path, copy, 0, err) < 0)
			return -1;
	}
	if (mount(cover, directory, NULL, MS_BIND, NULL) < 0)
		return error_errno(err, "cannot mount a copy of '%s'", directory);
	return 0;
}

/* The file system is filled before it is mounted, since that may hide an original. */
int skopeo_files_mount(const char *auth_file, struct process *skopeo, struct error *err)
{
	owned_fd tmpfs = fsopen("tmpfs", FSOPEN_CLOEXEC);

	if (tmpfs < 0 || fsconfig(tmpfs, FSCONFIG_SET_STRING, "mode", "755", 0) < 0 ||
	    fsconfig(tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return error_errno(err, "cannot make a file system for skopeo's settings");

	owned_fd files = fsmount(tmpfs, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
	owned(char) top = text_format("/proc/self/fd/%d", files);

	if (files < 0)
		return error_errno(err, "cannot make a file system for skopeo's settings");
	if (copy_all(auth_file, top, skopeo, err) < 0)
		return -1;
	if (move_mount(files, "", AT_FDCWD, SKOPEO_FILES,
		       MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) < 0)
		return error_errno(err, "cannot mount skopeo's settings on '" SKOPEO_FILES "'");

	scoped(strings) named = { 0 };

	list_named_paths(&named);
	if (cover_original("/etc/containers", &named, err) < 0)
		return -1;
	return cover_original("/etc/docker", &named, err);
}

/* Only a process of that user can tell, given ACLs and the directories above the file. */
static bool needs_root_to_read(const char *path)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit(setgroups(0, NULL) == 0 && setgid(USER_SKOPEO) == 0 &&
		      setuid(USER_SKOPEO) == 0 && access(path, R_OK) < 0 && errno == EACCES);
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && status != 0;
}

char *skopeo_files_need_root(const char *repository)
{
	scoped(strings) paths = { 0 };

	if (uses_credential_helper(repository))
		return text_copy("root has a credential helper for its registry");
	list_named_paths(&paths);
	list_each (path, &paths)
		if (needs_root_to_read(*path))
			return text_format("only root can read '%s'", *path);
	return NULL;
}
