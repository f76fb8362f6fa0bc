#include "model/record.h"

#include <assert.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "model/image.h"
#include "spec/host/url_pattern.h"
#include "spec/stack/ports.h"

unsigned ports_get(const struct ports *ports, const char *service)
{
	list_each (port, ports)
		if (text_equal(port->service, service))
			return port->number;
	return 0;
}

void ports_add(struct ports *ports, const char *service, unsigned number)
{
	*list_add(ports) = (struct port){ text_copy(service), number };
}

void ports_release(struct ports *ports)
{
	list_each (port, ports)
		free(port->service);
	free(ports->items);
	*ports = (struct ports){ 0 };
}

void hold_release(struct hold *hold)
{
	free(hold->reason);
	free(hold->confirmed);
	*hold = (struct hold){ 0 };
}

unsigned record_port(const struct record *record, const char *service)
{
	struct service_port port;

	if (!stack_find_port(record->release->spec, service, &port) || !port.publish.on)
		return 0;
	return port.publish.port ? port.publish.port : ports_get(&record->ports, service);
}

char *record_url(const struct record *record, const char *service)
{
	unsigned port = record_port(record, service);

	if (!port)
		return NULL;

	const char *pattern = record->release->terms.url;
	char *url = pattern ? url_expand(pattern, record->name, service) : NULL;

	return url ? url : text_format("http://127.0.0.1:%u", port);
}

const char *record_image(const struct record *record, const struct service *service)
{
	return service && service->image ? pairs_get(&record->images, service->image) : NULL;
}

bool record_lacks_pin(const struct record *record, const char *reference, bool retry)
{
	if (!pairs_get(&record->images, reference))
		return true;
	return retry && !record_is_proven(record) &&
	       !(record->fallback && stack_uses_image(record->fallback->spec, reference));
}

char *record_fingerprint(const struct record *record, const struct service *service)
{
	owned(char) plain = release_fingerprint(record->release, service);
	const char *digest = record_image(record, service);
	owned(char) both = digest ? text_format("%s %s", plain, digest) : NULL;

	return both ? digest_text(both) : take(plain);
}

bool record_is_stopped(const struct record *record, const char *service, unsigned replica)
{
	owned(char) instance = record->stopped.count ? text_format("%s/%u", service, replica) :
						       NULL;

	return instance && strings_contain(&record->stopped, instance);
}

char *record_key(const struct record *record)
{
	if (!record_is_removed(record))
		return text_copy(record->name);
	return text_format("%s--%s", record->name, record->incarnation);
}

size_t record_key_name_length(const char *key)
{
	const char *dashes = strstr(key, "--");

	/* A name may end in a dash of its own. */
	return dashes ? (size_t)(dashes - key) + (dashes[2] == '-') : strlen(key);
}

bool record_is_version_of(const struct record *record, const struct release *release)
{
	return text_equal(record->release->spec->parent, release->spec->parent) &&
	       origin_equal(&record->release->terms.origin, &release->terms.origin);
}

enum phase record_phase(const struct record *record)
{
	return record_state_traits(record->state)->phase;
}

bool record_is_live(const struct record *record)
{
	return record_state_traits(record->state)->live;
}

bool record_is_ending(const struct record *record)
{
	return record_phase(record) == PHASE_DESTROYING;
}

bool record_is_in_service(const struct record *record)
{
	return record_is_live(record) && !record_is_ending(record);
}

bool record_is_removed(const struct record *record)
{
	return record_state_traits(record->state)->removed;
}

static bool is_stopping(const struct record *record)
{
	return record_is_live(record) && record_is_ending(record);
}

bool record_is_proven(const struct record *record)
{
	return is_stopping(record) ? record->ended_proven :
				     record_state_traits(record->state)->proven;
}

bool record_is_rolling_back(const struct record *record)
{
	return record->state == RECORD_ROLLING_BACK || record->state == RECORD_ROLLBACK_FAILED;
}

bool record_can_be_backed_up(const struct record *record)
{
	return record->release->terms.origin.kind == ORIGIN_MAIN && !record->release->spec->parent;
}

void record_assert_valid(const struct record *record)
{
	assert(record->release);
	if (is_stopping(record))
		return;
	assert(!record->ended_proven);
	assert((record->fallback != NULL) == record_state_traits(record->state)->fallback);
}

/* The rest of this file is the record's table, and so its stored form. */

enum { RECORD_VERSION = 1 };

static const char *const restricting_names[] = {
	[RESTRICTING_NOTHING] = "nothing",
	[RESTRICTING_IN_PLACE] = "in-place",
	[RESTRICTING_BY_STOP] = "by-stop",
};

static const struct codec codec_restricting = { CODEC_ENUM(restricting_names) };

static bool is_unknown(const void *span)
{
	return !((const struct span *)span)->started_us;
}

static const struct codec_field span_fields[] = {
	{ "started_us", &codec_int64, offsetof(struct span, started_us) },
	{ "ended_us", &codec_int64, offsetof(struct span, ended_us) },
	{ 0 },
};

static const struct codec codec_span = { CODEC_STRUCT(span, span_fields), .is_null = is_unknown };

json_t *span_to_json(struct span span)
{
	return codec_write(&codec_span, &span);
}

static bool none_has_failed(const void *update)
{
	return !((const struct failed_update *)update)->digest;
}

static const struct codec_field failed_update_fields[] = {
	{ "digest", &codec_text, offsetof(struct failed_update, digest) },
	{ "revision", &codec_text, offsetof(struct failed_update, revision) },
	{ "reason", &codec_text, offsetof(struct failed_update, reason) },
	{ "culprit", &codec_text, offsetof(struct failed_update, culprit) },
	{ "attempt", &codec_span, offsetof(struct failed_update, attempt) },
	{ 0 },
};

static const struct codec codec_failed_update = { CODEC_STRUCT(failed_update, failed_update_fields),
						  .is_null = none_has_failed };

void failed_update_release(struct failed_update *update)
{
	codec_release(&codec_failed_update, update);
}

static int read_ports(const struct codec *codec UNUSED, const json_t *json, void *slot,
		      struct error *err)
{
	const char *service = NULL;
	json_t *number = NULL;

	if (!json_is_object(json))
		return error_set(err, FAULT_INPUT, "it is not an object");
	json_object_foreach ((json_t *)json, service, number) {
		if (json_integer_value(number) < 1 || json_integer_value(number) > UINT16_MAX)
			return error_set(err, FAULT_INPUT, "the port of '%s' is not valid",
					 service);
		ports_add(slot, service, (unsigned)json_integer_value(number));
	}
	return 0;
}

static json_t *write_ports(const struct codec *codec UNUSED, const void *slot)
{
	json_t *json = json_object();

	list_each (port, (const struct ports *)slot)
		json_object_set_new(json, port->service, json_integer(port->number));
	return json;
}

static void own_ports(const struct codec *codec UNUSED, void *slot)
{
	struct ports copy = { 0 };

	list_each (port, (struct ports *)slot)
		ports_add(&copy, port->service, port->number);
	*(struct ports *)slot = copy;
}

static void release_ports(const struct codec *codec UNUSED, void *slot)
{
	ports_release(slot);
}

static const struct codec codec_ports = { read_ports, write_ports, own_ports, release_ports };

/* The state is stored as a phase and three flags, which read_state() puts together again. */
static json_t *derive_phase(const void *record)
{
	return json_text(phase_name(record_phase(record)));
}

static json_t *derive_expiring(const void *record)
{
	return json_boolean(((const struct record *)record)->state == RECORD_EXPIRING);
}

static json_t *derive_removed(const void *record)
{
	return json_boolean(record_is_removed(record));
}

static json_t *derive_proven(const void *record)
{
	return json_boolean(record_is_proven(record));
}

static const struct codec_field record_fields[] = {
	{ "name", &codec_text, offsetof(struct record, name), CODEC_REQUIRED },
	{ "phase", .derive = derive_phase },
	{ "reason", &codec_text, offsetof(struct record, reason) },
	{ "culprit", &codec_text, offsetof(struct record, culprit) },
	{ "attempt", &codec_span, offsetof(struct record, attempt) },
	{ "established", &codec_bool, offsetof(struct record, was_ready) },
	{ "was_lasting", &codec_bool, offsetof(struct record, was_lasting) },
	{ "restricting", &codec_restricting, offsetof(struct record, restricting) },
	{ "suspended", &codec_text, offsetof(struct record, suspended) },
	{ "incarnation", &codec_hex, offsetof(struct record, incarnation), CODEC_REQUIRED },
	{ "uid", &codec_uid, offsetof(struct record, uid), CODEC_REQUIRED },
	{ "ports", &codec_ports, offsetof(struct record, ports) },
	{ "clone", &codec_clone, offsetof(struct record, clone) },
	{ "images", &codec_pairs, offsetof(struct record, images) },
	{ "base_images", &codec_strings, offsetof(struct record, base_images), CODEC_OMIT_EMPTY },
	{ "born", &codec_moment, offsetof(struct record, ttl_began) },
	{ "expires", &codec_moment, offsetof(struct record, expires) },
	{ "expiring", .derive = derive_expiring },
	{ "turn", &codec_int64, offsetof(struct record, queue_position) },
	{ "key_generation", &codec_unsigned, offsetof(struct record, key_generation) },
	{ "snapshots", &codec_snapshots, offsetof(struct record, snapshots) },
	{ "checkpoints", &codec_checkpoints, offsetof(struct record, checkpoints),
	  CODEC_OMIT_EMPTY },
	{ "fork_copy", &codec_hex, offsetof(struct record, fork_copy), CODEC_OMIT_EMPTY },
	{ "backups", &codec_backup_history, offsetof(struct record, backups), CODEC_OMIT_EMPTY },
	{ "hold", &codec_text, offsetof(struct record, hold.reason) },
	{ "confirmed", &codec_text, offsetof(struct record, hold.confirmed) },
	{ "kept_until", &codec_moment, offsetof(struct record, kept_until) },
	{ "removed", .derive = derive_removed },
	{ "former_name", &codec_text, offsetof(struct record, former_name) },
	{ "stopped", &codec_strings, offsetof(struct record, stopped) },
	{ "paused", &codec_bool, offsetof(struct record, paused), CODEC_OMIT_EMPTY },
	{ "reported_failures", &codec_pairs, offsetof(struct record, reported_failures),
	  CODEC_OMIT_EMPTY },
	{ "secret_generations", &codec_pairs, offsetof(struct record, secret_generations),
	  CODEC_OMIT_EMPTY },
	{ "failures", &codec_unsigned, offsetof(struct record, failures) },
	{ "retry_at", &codec_moment, offsetof(struct record, retry_at) },
	{ "checks", &codec_pairs, offsetof(struct record, checks) },
	{ "proven", .derive = derive_proven },
	{ "release", &codec_release_ref, offsetof(struct record, release), CODEC_REQUIRED },
	{ "fallback", &codec_release_ref, offsetof(struct record, fallback) },
	{ "refusal", &codec_failed_update, offsetof(struct record, failed_update) },
	{ 0 },
};

static const struct codec codec_record = { CODEC_STRUCT(record, record_fields),
					   .version = RECORD_VERSION };

struct record *record_copy(const struct record *record)
{
	struct record *copy = xalloc(sizeof(*copy));

	codec_copy(&codec_record, copy, record);
	return copy;
}

void record_free(struct record *record)
{
	if (record)
		codec_release(&codec_record, record);
	free(record);
}

json_t *record_to_json(const struct record *record)
{
	return codec_write(&codec_record, record);
}

static enum record_state running_state(bool proven, bool has_fallback)
{
	if (proven)
		return has_fallback ? RECORD_ROLLING_BACK : RECORD_READY;
	return has_fallback ? RECORD_UPDATING : RECORD_PROVISIONING;
}

static enum record_state stored_state(const json_t *json, enum phase phase, bool has_fallback)
{
	enum record_state running = running_state(json_get_flag(json, "proven"), has_fallback);

	switch (phase) {
	case PHASE_PROVISIONING:
	case PHASE_READY:
	case PHASE_HELD:
	case PHASE_SLEEPING:
		break;
	case PHASE_FAILED:
		return record_state_after_failure(running);
	case PHASE_DESTROYING:
		if (json_get_flag(json, "removed"))
			return RECORD_ERASING;
		return json_get_flag(json, "expiring") ? RECORD_EXPIRING : RECORD_DESTROYING;
	case PHASE_WAITING:
		return RECORD_WAITING;
	case PHASE_REMOVED:
		return RECORD_REMOVED;
	case PHASE_EXPIRED:
		return RECORD_EXPIRED;
	}
	return running;
}

/* A combination that no version writes is refused, since a guess could start or erase a stack. */
static int read_state(const json_t *json, struct record *record, struct error *err)
{
	bool proven = json_get_flag(json, "proven"), has_fallback = record->fallback != NULL;
	enum phase phase = PHASE_HELD;

	if (!phase_from_name(json_get_text(json, "phase"), &phase))
		return error_set(err, FAULT_INPUT, "its phase is unknown");
	record->state = stored_state(json, phase, has_fallback);
	record->ended_proven = proven && is_stopping(record);
	if (phase != record_phase(record) || proven != record_is_proven(record) ||
	    json_get_flag(json, "removed") != record_is_removed(record) ||
	    json_get_flag(json, "expiring") != (record->state == RECORD_EXPIRING) ||
	    (has_fallback && !record_is_live(record)))
		return error_set(
			err, FAULT_INPUT,
			"its phase '%s' does not go with its 'proven', 'fallback', 'expiring' and 'removed'",
			phase_name(phase));
	return 0;
}

/* These end up in paths and units that root acts on, so they are checked even in our own files. */
static int check_names(const struct record *record, struct error *err)
{
	if (!text_equal(record->name, record->release->spec->name))
		return error_set(err, FAULT_INPUT, "it has no spec of its own name");
	list_each (pin, &record->images)
		if (!image_is_digest(pin->value))
			return error_set(err, FAULT_INPUT, "the digest of an image is not valid");
	return 0;
}

int record_from_json(const json_t *json, struct record **out, struct error *err)
{
	owned(record) record = xalloc(sizeof(*record));

	if (codec_read(&codec_record, json, record, err) < 0 || check_names(record, err) < 0 ||
	    read_state(json, record, err) < 0)
		return -1;
	/* The first version stored neither of these two, so they follow from the releases. */
	if (!json_object_get(json, "established"))
		record->was_ready = record_is_proven(record) || record->fallback ||
				    record_is_removed(record);
	record->was_lasting = record->was_lasting || stack_is_lasting(record->release->spec) ||
			      (record->fallback && stack_is_lasting(record->fallback->spec));
	record_assert_valid(record);
	*out = take(record);
	return 0;
}
