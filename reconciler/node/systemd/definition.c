#include "node/systemd/definition.h"

#include <assert.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/systemd/journal.h"

enum { RESCANS_MAX = 3 };

void definition_add(struct definition *definition, const char *key, const char *format, ...)
{
	char *value = TEXT_FROM_ARGUMENTS(format);

	/* A line break would let the value add settings of its own to the unit file. */
	assert(!strchr(value, '\n'));
	*list_add(definition) = (struct setting){ key, value };
}

void definition_release(struct definition *definition)
{
	list_each (setting, definition)
		free(setting->value);
	free(definition->items);
	*definition = (struct definition){ 0 };
}

static bool is_dependency(const struct setting *setting)
{
	static const char *const keys[] = { "BindsTo", "After", "JoinsNamespaceOf" };

	return text_index(setting->key, keys, ARRAY_SIZE(keys)) >= 0;
}

static char *render(const char *unit, const char *description, const struct definition *definition)
{
	const char *section = text_ends_with(unit, ".socket") ? "Socket" :
			      text_ends_with(unit, ".timer")  ? "Timer" :
								"Service";
	scoped(buffer) text = { 0 };

	buffer_printf(&text, "[Unit]\nDescription=%s\nRefuseManualStart=no\n", description);
	list_each (setting, definition)
		if (is_dependency(setting))
			buffer_printf(&text, "%s=%s\n", setting->key, setting->value);
	buffer_printf(&text, "\n[%s]\n", section);
	list_each (setting, definition)
		if (!is_dependency(setting))
			buffer_printf(&text, "%s=%s\n", setting->key, setting->value);
	return buffer_take(&text);
}

static char *directory_of(const char *unit)
{
	return text_format(HOST_UNIT_DIRECTORY "/%s.d", unit);
}

/*
 * systemd rescans the directory when its mtime has changed. The time that the kernel sets is too
 * coarse to change each time, so an exact one is set here.
 */
static int touch_unit_directory(struct error *err)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	clock_gettime(CLOCK_REALTIME, &times[1]);
	if (utimensat(AT_FDCWD, HOST_UNIT_DIRECTORY, times, 0) < 0)
		return error_errno(err, "cannot touch '%s'", HOST_UNIT_DIRECTORY);
	return 0;
}

static int is_loaded(struct host *host, const char *unit, const char *description, bool *current,
		     struct error *err)
{
	owned(char) loaded = NULL;

	if (unit_description(host, unit, &loaded, err) < 0)
		return -1;
	*current = text_equal(loaded, description);
	return 0;
}

/*
 * systemd unloads a unit that is down, so asking for its description normally makes it read the
 * drop-in again. A rescan and a reload are slow where there are many units, so they are tried only
 * if that did not work.
 */
static int ensure_loaded(struct host *host, const char *unit, const char *description,
			 struct error *err)
{
	bool current = false;

	if (is_loaded(host, unit, description, &current, err) < 0)
		return -1;
	for (int rescans = 0; !current && rescans < RESCANS_MAX; rescans++)
		if (touch_unit_directory(err) < 0 ||
		    is_loaded(host, unit, description, &current, err) < 0)
			return -1;
	/* Something else, such as an administrator's unit, keeps it loaded. */
	if (!current && (manager_reload(host, err) < 0 ||
			 is_loaded(host, unit, description, &current, err) < 0))
		return -1;
	if (!current)
		return error_set(err, FAULT_TRANSIENT, "systemd does not read the drop-in of %s",
				 unit);
	return 0;
}

int definitions_reserve(const struct strings *units, struct error *err)
{
	bool added = false;

	list_each (unit, units) {
		owned(char) directory = directory_of(*unit);

		if (file_exists(directory))
			continue;
		if (directory_make(directory, 0755, err) < 0)
			return -1;
		added = true;
	}
	return added ? touch_unit_directory(err) : 0;
}

static int write_drop_in(const char *unit, const char *description,
			 const struct definition *definition, struct error *err)
{
	owned(char) directory = directory_of(unit);
	owned(char) path = text_format("%s/50-stack.conf", directory);
	owned(char) text = render(unit, description, definition);

	if (!file_exists(directory) &&
	    (directory_make(directory, 0755, err) < 0 || touch_unit_directory(err) < 0))
		return -1;
	return file_replace_text(path, text, (struct file_options){ 0 }, err);
}

int definition_install(struct host *host, const char *unit, const char *description,
		       const struct definition *definition, struct error *err)
{
	if (write_drop_in(unit, description, definition, err) < 0)
		return -1;
	return ensure_loaded(host, unit, description, err);
}

int definition_prepare(struct host *host, const char *unit, const char *description,
		       const struct definition *definition, struct error *err)
{
	scoped(units) loaded = { 0 };

	if (write_drop_in(unit, description, definition, err) < 0 ||
	    units_list(host, unit, &loaded, err) < 0)
		return -1;
	return loaded.count == 0 ? 0 : ensure_loaded(host, unit, description, err);
}

/*
 * This avoids ensure_loaded() where it can, because systemd would then load the unit twice, and
 * loading is half of its work for a start. A unit that is not loaded cannot be out of date. At
 * worst systemd overlooks the new drop-in, because another change has put the directory's mtime
 * back. A template without its drop-in refuses to start, which brings us to ensure_loaded().
 */
int definition_start(struct host *host, const char *unit, const char *description,
		     const struct definition *definition, struct error *err)
{
	scoped(units) loaded = { 0 };
	bool started = false;

	if (write_drop_in(unit, description, definition, err) < 0)
		return -1;
	failpoint("definition.written");
	list_each (setting, definition)
		if (text_equal(setting->key, "SyslogIdentifier"))
			journal_note_start(setting->value);
	if (units_list(host, unit, &loaded, err) < 0 ||
	    (loaded.count == 0 && unit_try_start(host, unit, &started, err) < 0))
		return -1;
	if (started)
		return 0;
	return ensure_loaded(host, unit, description, err) < 0 ? -1 : unit_start(host, unit, err);
}

int definition_list(const char *pattern, struct strings *units, struct error *err)
{
	/*
	 * The directory may have thousands of names, so it is first filtered by the stack's name,
	 * which follows the "@".
	 */
	const char *instance = strchrnul(pattern, '@');
	owned(char) stack = text_slice(instance, strcspn(instance, "*?["));
	scoped(strings) names = { 0 };

	if (directory_search(HOST_UNIT_DIRECTORY, stack, &names, err) < 0)
		return -1;
	list_each (name, &names)
		if (text_ends_with(*name, ".d") && fnmatch(pattern, *name, 0) == 0)
			strings_addf(units, "%.*s", (int)(strlen(*name) - strlen(".d")), *name);
	return 0;
}

int definition_remove(const char *unit, struct error *err)
{
	owned(char) directory = directory_of(unit);

	return tree_remove(directory, err);
}
