#include "scheduler/order_remotes.h"

#include "git/lfs_fetch.h"
#include "spec/stack/sources.h"

static void add_remote(json_t *remotes, const char *name, const struct remote *remote)
{
	if (remote)
		json_object_set_new(remotes, name,
				    json_pack("{so so so}", "url", json_text(remote->url), "user",
					      json_text(remote->user), "password",
					      json_text(remote->password)));
}

json_t *order_remotes(const struct setup *setup, const struct order *order)
{
	if (!order->record || !order_starts_services(order) ||
	    order->record->release->sources.ids.count == 0)
		return NULL;

	json_t *remotes = json_object();

	add_remote(remotes, "", &setup->remote);
	list_each (commit, &order->record->release->sources.commits) {
		owned(char) name = ref_key_repo(commit->key);

		add_remote(remotes, name, map_get(&setup->repos, name));
	}
	return remotes;
}

int64_t order_remotes_deadline_s(const struct order *order)
{
	return (int64_t)json_object_size(order->remotes) * LFS_FETCH_S;
}
