#include "node/sandbox/outdated.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "node/systemd/unit_name.h"

/* While the first of these files exists, the copies may be incomplete. So it is removed last. */
static const char *const retired[] = {
	"paddock-.service.d/10-sandbox.conf",
	"paddock-.service.d/11-absent-calls.conf",
	"paddock-ingress@.service.d/20-log.conf",
};

enum { UNIT_FILE_MAX = 1 << 20 };

static int copy(const char *units, const char *from, const char *heading, const char *to,
		struct error *err)
{
	owned(char) source = text_format("%s/%s", units, from);
	owned(char) target = text_format("%s/%s", units, to);
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, heading);
	if (!file_exists(source))
		return 0;
	if (file_read(source, UNIT_FILE_MAX, &text, err) < 0)
		return -1;
	return file_replace_text(target, buffer_text(&text), (struct file_options){ 0 }, err);
}

/* `directory` is the unit's directory of drop-ins. */
static int keep_unit(const char *units, const char *directory, struct error *err)
{
	owned(char) template = text_format("%.*s@.service", (int)strcspn(directory, "@"),
					   directory);
	owned(char) own_template = text_format("%s/05-template.conf", directory);
	owned(char) own_sandbox = text_format("%s/%s", directory, path_name(retired[0]));
	owned(char) own_log = text_format("%s/%s", directory, path_name(retired[2]));

	/* Its main process is the stack's own code, which must not get to notify systemd. */
	if (copy(units, retired[0], "[Service]\nNotifyAccess=none\n", own_sandbox, err) < 0 ||
	    copy(units, template, "[Service]\nExecStart=\n", own_template, err) < 0)
		return -1;
	return unit_name_is_kind(directory, KIND_INGRESS) ?
		       copy(units, retired[2], "", own_log, err) :
		       0;
}

int outdated_units_keep(const struct host *host, struct error *err)
{
	owned(char) units = host_path(host, HOST_UNIT_DIRECTORY);
	owned(char) sign = text_format("%s/%s", units, retired[0]);
	scoped(strings) names = { 0 };

	if (!file_exists(sign))
		return 0;
	if (directory_search(units, ":", &names, err) < 0)
		return -1;
	/* The egress proxy's settings mean the same as they did. */
	list_each (name, &names)
		if (text_after(*name, "paddock-") && text_ends_with(*name, ".service.d") &&
		    !unit_name_is_kind(*name, KIND_EGRESS) && keep_unit(units, *name, err) < 0)
			return -1;
	for (size_t i = ARRAY_SIZE(retired); i-- > 0;) {
		owned(char) path = text_format("%s/%s", units, retired[i]);

		if (file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
