#include "model/snapshot.h"

#include "base/text.h"

void snapshots_add(struct snapshots *snapshots, const char *id, int64_t taken_at,
		   const struct state_choice *state)
{
	struct snapshot *snapshot = list_add(snapshots);

	snapshot->id = text_copy(id);
	snapshot->taken_at = taken_at;
	state_choice_copy(&snapshot->state, state);
}

static void snapshot_release(struct snapshot *snapshot)
{
	free(snapshot->id);
	strings_release(&snapshot->state.directories);
}

void snapshots_remove(struct snapshots *snapshots, const char *id)
{
	size_t kept = 0;

	list_each (snapshot, snapshots) {
		if (text_equal(snapshot->id, id))
			snapshot_release(snapshot);
		else
			snapshots->items[kept++] = *snapshot;
	}
	snapshots->count = kept;
}

const struct snapshot *snapshots_fresh(const struct snapshots *snapshots,
				       const struct state_choice *state, int64_t now)
{
	if (snapshots->count == 0)
		return NULL;

	const struct snapshot *newest = &snapshots->items[snapshots->count - 1];
	bool fresh = now < newest->taken_at + SNAPSHOT_FRESH_S;

	return fresh && state_choice_equal(&newest->state, state) ? newest : NULL;
}

void snapshots_retire(struct snapshots *snapshots)
{
	/* No child asks for a snapshot of nothing. */
	list_each (snapshot, snapshots) {
		snapshot->state.all = false;
		strings_release(&snapshot->state.directories);
	}
}

void snapshots_copy(struct snapshots *copy, const struct snapshots *snapshots)
{
	*copy = (struct snapshots){
		.failure = text_copy(snapshots->failure),
		.failures = snapshots->failures,
		.retry_at = snapshots->retry_at,
	};
	list_each (snapshot, snapshots)
		snapshots_add(copy, snapshot->id, snapshot->taken_at, &snapshot->state);
}

void snapshots_release(struct snapshots *snapshots)
{
	list_each (snapshot, snapshots)
		snapshot_release(snapshot);
	free(snapshots->items);
	free(snapshots->failure);
	*snapshots = (struct snapshots){ 0 };
}

void clone_copy(struct clone *copy, const struct clone *clone)
{
	*copy = *clone;
	copy->snapshot = text_copy(clone->snapshot);
	copy->incarnation = text_copy(clone->incarnation);
}

void clone_release(struct clone *clone)
{
	free(clone->snapshot);
	free(clone->incarnation);
	*clone = (struct clone){ 0 };
}

json_t *snapshots_to_json(const struct snapshots *snapshots)
{
	if (snapshots->count == 0 && snapshots->failures == 0)
		return json_null();

	json_t *kept = json_array();

	list_each (snapshot, snapshots)
		json_array_append_new(kept, json_pack("{ss so so}", "id", snapshot->id, "taken_at",
						      json_moment(snapshot->taken_at), "state",
						      state_choice_to_json(&snapshot->state)));
	return json_pack("{so so si so}", "kept", kept, "failure", json_text(snapshots->failure),
			 "failures", (int)snapshots->failures, "retry_at",
			 json_moment(snapshots->retry_at));
}

int snapshots_from_json(const json_t *json, struct snapshots *snapshots, struct error *err)
{
	const json_t *kept = json_object_get(json, "kept");

	snapshots->failure = text_copy(json_get_text(json, "failure"));
	snapshots->failures = (unsigned)json_get_number(json, "failures");
	snapshots->retry_at = json_get_moment(json, "retry_at");
	json_each (item, kept) {
		if (!text_is_hex(json_get_text(item, "id")))
			return error_set(err, FAULT_INPUT, "a snapshot's id is not hexadecimal");

		struct snapshot *snapshot = list_add(snapshots);

		snapshot->id = text_copy(json_get_text(item, "id"));
		snapshot->taken_at = json_get_moment(item, "taken_at");
		state_choice_from_json(json_object_get(item, "state"), &snapshot->state);
	}
	return 0;
}

json_t *clone_to_json(const struct clone *clone)
{
	if (!clone->snapshot)
		return json_null();
	return json_pack("{ss ss sI so}", "snapshot", clone->snapshot, "incarnation",
			 clone->incarnation, "uid", (json_int_t)clone->uid, "taken_at",
			 json_moment(clone->taken_at));
}

int clone_from_json(const json_t *json, struct clone *clone, struct error *err)
{
	int64_t uid = json_get_number(json, "uid");

	if (!json || json_is_null(json))
		return 0;
	if (!text_is_hex(json_get_text(json, "snapshot")) ||
	    !text_is_hex(json_get_text(json, "incarnation")) || uid < 1 || uid > INT32_MAX)
		return error_set(err, FAULT_INPUT, "the origin of its state is not valid");
	*clone = (struct clone){
		.snapshot = text_copy(json_get_text(json, "snapshot")),
		.incarnation = text_copy(json_get_text(json, "incarnation")),
		.uid = (uid_t)uid,
		.taken_at = json_get_moment(json, "taken_at"),
	};
	return 0;
}
