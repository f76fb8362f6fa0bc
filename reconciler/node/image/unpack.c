#include "node/image/unpack.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/image/oci_layout.h"
#include "worker/privileges.h"
#include "worker/programs.h"

#define ROOTS_HOME "/root"

#define APPLY_LAYERS \
	"umoci raw unpack --rootless --image " UNPACK_LAYOUT ":" UNPACK_TAG " " IMAGE_ROOT
/* Images are built as root, so they may have files that even their owner cannot write. */
#define OPEN_UP "chmod -R u+rwX,ug-s " IMAGE_ROOT

#if defined(__x86_64__)
#define ARCHITECTURE "amd64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE NULL /* then a foreign program fails as it starts */
#endif

enum {
	UNPACK_TIMEOUT_MS = 30 * 60 * 1000,
	PASSWD_MAX = 16 << 20,
};

const char unpack_script[] = "umask 022 && " APPLY_LAYERS " && " OPEN_UP;

/* A tool's message may quote a layer, so it goes to the log and not into the error. */
static int run_in(const char *directory, const char *words, struct error *err)
{
	scoped(process) process = { .directory = directory, .user = USER_IMAGES };

	program_reduce_environment(&process, false);
	strings_split(&process.argv, words, " ");
	if (process_run(&process, NULL, UNPACK_TIMEOUT_MS, NULL, err) == 0)
		return 0;
	if (err->kind == FAULT_MISSING) {
		err->kind = FAULT_TRANSIENT;
		return -1;
	}

	owned(char) said = text_one_line(err->text);

	log_warning("%.2000s", said);
	return error_set(err, FAULT_TRANSIENT, "%s",
			 strstr(said, "no space left") ?
				 "the disk is full" :
				 "it cannot be unpacked; the reconciler's log tells why");
}

static int check_platform(const json_t *configuration, struct error *err)
{
	const char *system = json_get_text(configuration, "os");
	const char *architecture = json_get_text(configuration, "architecture");
	const char *own = ARCHITECTURE;

	if (!system || !architecture)
		return error_set(err, FAULT_INPUT, "it is not a container image");
	if (!text_equal(system, "linux") || (own && !text_equal(architecture, own)))
		return error_set(err, FAULT_INPUT, "it is for %.20s/%.20s, not for this machine",
				 system, architecture);
	return 0;
}

static void take_volumes(const json_t *config, struct image *image)
{
	const char *path = NULL;
	json_t *unused = NULL;

	json_object_foreach (json_object_get(config, "Volumes"), path, unused)
		strings_add(&image->volumes, path);
	image->knows_volumes = true;
}

int unpack_volumes(const char *directory, struct image *image, struct error *err)
{
	owned(char) layout = text_format("%s/" UNPACK_LAYOUT, directory);
	owned(json) configuration = NULL;

	if (oci_layout_read_configuration(layout, &configuration, err) < 0)
		return -1;
	take_volumes(json_object_get(configuration, "config"), image);
	return 0;
}

static void take_settings(const json_t *config, struct image *image)
{
	const char *workdir = json_get_text(config, "WorkingDir");

	take_volumes(config, image);
	json_get_strings(config, "Entrypoint", &image->entrypoint);
	json_get_strings(config, "Cmd", &image->arguments);
	json_each (item, json_object_get(config, "Env")) {
		const char *variable = json_string_value(item);
		const char *equals = variable ? strchr(variable, '=') : NULL;
		owned(char) name = equals ? text_slice(variable, (size_t)(equals - variable)) :
					    NULL;

		if (name && *name)
			pairs_set(&image->env, name, equals + 1);
	}
	image->stop_signal = text_copy(json_get_text(config, "StopSignal"));
	if (workdir && *workdir)
		image->workdir = text_format("%s%s", *workdir == '/' ? "" : "/", workdir);
}

/* Finds "USER[:GROUP]", a name or a number, in the image's /etc/passwd. */
static void take_user(int root, const char *written, struct image *image)
{
	enum { NAME, PASSWORD, ID, GROUP, COMMENT, HOME, FIELDS };
	owned(char) wanted = text_slice(written, strcspn(written, ":"));
	owned_fd file = tree_open_inside(root, "/etc/passwd", O_RDONLY);
	scoped(buffer) text = { 0 };
	scoped(strings) lines = { 0 };

	if (file >= 0 && fd_read_all(file, PASSWD_MAX, &text) == 0)
		strings_split(&lines, buffer_text(&text), "\n");
	list_each (line, &lines) {
		char *rest = *line, *fields[FIELDS];

		for (size_t i = 0; i < FIELDS; i++)
			fields[i] = strsep(&rest, ":");
		if (!fields[HOME] || !*fields[NAME] || text_equal(fields[ID], "0") ||
		    !(text_equal(fields[NAME], wanted) || text_equal(fields[ID], wanted)))
			continue;

		owned_fd home = tree_open_inside(root, fields[HOME], O_PATH | O_DIRECTORY);

		image->user = text_copy(fields[NAME]);
		if (home >= 0)
			text_set(&image->home, fields[HOME]);
		return;
	}
}

/* Adds the directories that a minimal image lacks. */
static int complete(int root, const struct image *image, uid_t owner, struct error *err)
{
	const char *const needed[] = { "/etc", "/usr", "/var", image->home, image->workdir };

	for (size_t i = 0; i < ARRAY_SIZE(needed) && needed[i]; i++) {
		owned_fd made = tree_make(root, needed[i], tree_open_inside, owner);

		if (made < 0)
			return error_set(err, FAULT_INPUT, "its '%.60s' is not a directory",
					 needed[i]);
	}
	return 0;
}

static int read_configuration(const char *directory, json_t **configuration, struct error *err)
{
	owned(char) layout = text_format("%s/" UNPACK_LAYOUT, directory);

	if (oci_layout_read_configuration(layout, configuration, err) < 0)
		return -1;
	return check_platform(*configuration, err);
}

static int describe(const char *directory, const json_t *configuration, uid_t owner,
		    struct image *image, struct error *err)
{
	owned(char) path = text_format("%s/" IMAGE_ROOT, directory);
	owned_fd root = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const json_t *config = json_object_get(configuration, "config");
	const char *user = json_get_text(config, "User");

	if (root < 0)
		return error_errno(err, "cannot open '%s'", path);
	take_settings(config, image);
	image->home = text_copy(ROOTS_HOME);
	if (user)
		take_user(root, user, image);
	return complete(root, image, owner, err);
}

int unpack(const char *directory, struct image *image, struct error *err)
{
	owned(json) configuration = NULL;

	if (read_configuration(directory, &configuration, err) < 0)
		return -1;
	if (chown(directory, USER_IMAGES, USER_IMAGES) < 0)
		return error_errno(err, "cannot give '%s' to user %d", directory, USER_IMAGES);
	if (run_in(directory, APPLY_LAYERS, err) < 0 || run_in(directory, OPEN_UP, err) < 0)
		return -1;
	return describe(directory, configuration, USER_IMAGES, image, err);
}

int unpack_finish(const char *directory, uid_t owner, struct image *image, struct error *err)
{
	owned(json) configuration = NULL;

	if (read_configuration(directory, &configuration, err) < 0)
		return -1;
	return describe(directory, configuration, owner, image, err);
}
