#include "node/detached/group.h"

#include "base/text.h"
#include "node/caps/cgroup_kill.h"
#include "supervision/detached/files.h"

char *detached_group_path(const struct host *host, const char *id)
{
	owned(char) directory = detached_directory(host_data_dir(host), id);
	owned(char) file = text_format("%s/" DETACHED_GROUP, directory);
	owned(char) group = file_read_text(file);

	return group && *group ? host_path(host, group) : NULL;
}

int detached_clear_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(strings) groups = { 0 };
	owned(host) host = NULL;

	if (host_find(json_get_text(arguments, "data_dir"), &host, err) < 0)
		return -1;

	owned(char) group = detached_group_path(host, json_get_text(arguments, "id"));

	if (group)
		strings_add(&groups, group);
	if (cgroups_remove(&groups, err) < 0)
		return -1;
	*result = json_object();
	return 0;
}
