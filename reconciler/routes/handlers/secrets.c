/*
 * The route that writes a host secret's file, and gives the new value to the stacks that use it.
 *
 * From before the write until every stack has the value, the ledger has a mark for the file. So a
 * call that is repeated after a crash or a failure restarts the services, though the file is the
 * same.
 */
#include "spec/stack/secrets.h"
#include "base/json_bytes.h"
#include "base/random.h"
#include "base/text.h"
#include "routes/continuation.h"
#include "routes/handlers.h"
#include "routes/handlers/secret_change.h"
#include "scheduler/scheduler.h"
#include "secrets/host_file.h"
#include "spec/fields/name.h"
#include "spec/stack/gateways.h"

enum { MARK_BYTES = 8 };

/* What the caller asks for. */
struct setting {
	const char *stack, *name;
	bool children;
	struct buffer contents;
	char *value; /* that the contents stand for */
	char *path;
};

/* The stacks that read the file, or are declared to. */
struct readers_of_file {
	struct strings stacks;
	bool need_value;   /* one of them has it as `host`, not as `optional` */
	bool have_gateway; /* one of them sends it as a header */
};

/* The call, while it waits for the stacks. Their refreshes go on if the caller leaves. */
struct delivery {
	struct secret_change change;
	char *topic, *mark; /* the mark tells this call from a later one for the same file */
	struct reply reply;
	json_t *result;
	struct error failure; /* the first */
	size_t awaited;
};

struct refresh {
	struct delivery *delivery;
	char *stack;
};

static void setting_release(struct setting *setting)
{
	buffer_release(&setting->contents);
	free(setting->value);
	free(setting->path);
}

static void readers_of_file_release(struct readers_of_file *readers)
{
	strings_release(&readers->stacks);
}

static void delivery_free(struct delivery *delivery)
{
	secret_change_release(&delivery->change);
	free(delivery->topic);
	free(delivery->mark);
	json_decref(delivery->result);
	error_release(&delivery->failure);
	free(delivery);
}
DEFINE_OWNED(delivery)

static int read_setting(const struct call *call, struct setting *setting, struct error *err)
{
	if (json_need_text(call->body, "stack", &setting->stack, err) < 0 ||
	    json_need_text(call->body, "name", &setting->name, err) < 0 ||
	    json_allow_flag(call->body, "children", &setting->children, err) < 0 ||
	    name_check(setting->stack, err) < 0 || secret_check_name(setting->name, err) < 0)
		return -1;
	if (!json_object_get(call->body, "value") && !json_object_get(call->body, "value_base64"))
		return error_set(err, FAULT_USAGE, "the request has no 'value'");
	setting->path = host_file_path(call->parts->setup->config->secrets_dir, setting->stack,
				       setting->children, setting->name);
	if (json_get_bytes(call->body, "value", &setting->contents, err) < 0)
		return -1;
	return secret_value_from(&setting->contents, "the value", &setting->value, err);
}

/* How a release uses the file. */
enum file_use { FILE_UNUSED, FILE_OPTIONAL, FILE_NEEDED, FILE_FOR_GATEWAY };

static bool has_gateway_for(const struct gateways *gateways, const char *name)
{
	list_each (gateway, gateways)
		if (!gateway->ciphertext && text_equal(gateway->secret, name))
			return true;
	return false;
}

/* The release may be NULL. */
static enum file_use use_of_file(const struct call *call, const struct setting *setting,
				 const struct release *release)
{
	if (!release)
		return FILE_UNUSED;

	const struct secret *secret = stack_secret(release->spec, setting->name);
	owned(char) path = host_file_of(call->parts->setup->config->secrets_dir, release,
					setting->name);

	if (!text_equal(path, setting->path))
		return FILE_UNUSED;
	if (has_gateway_for(&release->spec->gateways, setting->name))
		return FILE_FOR_GATEWAY;
	if (secret && secret->kind == SECRET_HOST)
		return FILE_NEEDED;
	return secret && secret->kind == SECRET_OPTIONAL ? FILE_OPTIONAL : FILE_UNUSED;
}

static void add_reader(const struct call *call, const struct setting *setting,
		       const struct release *release, struct readers_of_file *readers)
{
	enum file_use use = use_of_file(call, setting, release);

	if (use != FILE_UNUSED)
		strings_add_once(&readers->stacks, release->spec->name);
	if (use == FILE_NEEDED)
		readers->need_value = true;
	if (use == FILE_FOR_GATEWAY)
		readers->have_gateway = true;
}

static void find_readers(const struct call *call, const struct setting *setting,
			 struct readers_of_file *readers)
{
	const struct desired *desired = tracker_desired(call->parts->tracker);

	list_each (entry, ledger_records(call->parts->ledger)) {
		const struct record *record = entry->value;

		if (!record_is_in_service(record))
			continue;
		add_reader(call, setting, record->release, readers);
		add_reader(call, setting, record->fallback, readers);
	}
	if (desired)
		list_each (entry, &desired->releases)
			add_reader(call, setting, entry->value, readers);
	strings_sort(&readers->stacks);
}

/* Ends the change, answers the call and frees the delivery. */
static void delivery_finish(struct delivery *delivery)
{
	struct ledger *ledger = delivery->change.parts->ledger;
	const struct error *failure = delivery->failure.text ? &delivery->failure : NULL;

	if (!failure && text_equal(ledger_mark(ledger, delivery->topic), delivery->mark))
		ledger_remove_mark(ledger, delivery->topic);
	secret_change_end(&delivery->change, failure);
	if (failure)
		reply_error(&delivery->reply, failure);
	else
		reply_result(&delivery->reply, json_incref(delivery->result));
	delivery_free(delivery);
}

static void delivery_advance(struct delivery *delivery)
{
	if (--delivery->awaited == 0)
		delivery_finish(delivery);
}

static void on_refreshed(void *context, const json_t *result, const struct error *failure)
{
	struct refresh *refresh = context;
	struct delivery *delivery = refresh->delivery;
	const struct route_parts *parts = delivery->change.parts;

	if (!delivery->failure.text &&
	    continuation_check(parts, result, failure, &delivery->failure) < 0)
		error_wrap(&delivery->failure, "the value is stored, but not in use by stack '%s'",
			   refresh->stack);
	if (!parts->stopping)
		scheduler_retry_failed(parts->scheduler, refresh->stack);
	delivery_advance(delivery);
	free(refresh->stack);
	free(refresh);
}

static void submit_refresh(const struct call *call, const char *stack, const char *name,
			   struct delivery *delivery)
{
	struct action *action = action_new(ACTION_REFRESH, stack, call->actor, NULL);
	struct refresh *refresh = xalloc(sizeof(*refresh));

	action->secret = text_copy(name);
	action->why = text_format("secret '%s' has a new value", name);
	*refresh = (struct refresh){ delivery, text_copy(stack) };
	delivery->awaited++;
	json_array_append_new(json_object_get(delivery->result, "refreshed"), json_text(stack));
	scheduler_submit(call->parts->scheduler, action,
			 (struct reply){ .send = on_refreshed, .context = refresh });
}

/*
 * A stack can lack the value even if the file had it already, since someone may have edited that.
 * One that is only declared to read the file may have failed without.
 */
static void deliver(const struct call *call, const struct setting *setting, const char *stack,
		    bool changed, struct delivery *delivery)
{
	const struct record *record = ledger_record(call->parts->ledger, stack);

	if (!record || !record_is_in_service(record))
		return;
	if (!changed &&
	    node_has_host_secret(call->parts->node, record, setting->name, setting->value))
		return;
	if (use_of_file(call, setting, record->release) != FILE_UNUSED ||
	    use_of_file(call, setting, record->fallback) != FILE_UNUSED)
		submit_refresh(call, stack, setting->name, delivery);
	else
		scheduler_retry_failed(call->parts->scheduler, stack);
}

static bool changes_file(const struct setting *setting)
{
	scoped(error) ignored = { 0 };
	owned(char) present = NULL;

	return host_file_read(setting->path, &present, &ignored) < 0 ||
	       !text_equal(present, setting->value);
}

static struct delivery *delivery_new(const struct call *call, const struct setting *setting,
				     const struct readers_of_file *readers)
{
	struct delivery *delivery = xalloc(sizeof(*delivery));

	*delivery = (struct delivery){
		.topic = host_file_path("secret-set", setting->stack, setting->children,
					setting->name),
		.mark = random_hex(MARK_BYTES),
		.reply = call->reply,
		.result = json_pack("{so so s[]}", "path", json_text(setting->path), "used_by",
				    json_from_strings(&readers->stacks), "refreshed"),
		.awaited = 1, /* for the handler, so that a call without any refresh is answered */
	};
	return delivery;
}

/* Begins the delivery's change. After a failure, that has been ended. */
static int write_file(const struct call *call, const struct setting *setting,
		      struct delivery *delivery, struct error *err)
{
	char *why = text_format("set secret '%s' of %sstack '%s'", setting->name,
				setting->children ? "the children of " : "", setting->stack);

	ledger_set_mark(call->parts->ledger, delivery->topic, delivery->mark);
	if (secret_change_begin(&delivery->change, call->parts, call->actor, why, err) < 0)
		return -1;
	if (host_file_write(call->parts->setup->config->secrets_dir, setting->path,
			    &setting->contents, err) == 0)
		return 0;
	secret_change_end(&delivery->change, err);
	return -1;
}

int post_secret(const struct call *call, struct error *err)
{
	scoped(setting) setting = { 0 };
	scoped(readers_of_file) readers = { 0 };

	if (read_setting(call, &setting, err) < 0)
		return -1;
	find_readers(call, &setting, &readers);
	if (readers.have_gateway && gateway_check_value(setting.value, err) < 0)
		return -1;
	if (!*setting.value && (readers.need_value || readers.stacks.count == 0)) {
		error_set(err, FAULT_INPUT, "the value is empty");
		return error_hint(err, "only a secret that is declared as 'optional' may be");
	}

	owned(delivery) delivery = delivery_new(call, &setting, &readers);
	bool changed = changes_file(&setting) || ledger_mark(call->parts->ledger, delivery->topic);

	if (write_file(call, &setting, delivery, err) < 0)
		return -1;
	list_each (stack, &readers.stacks)
		deliver(call, &setting, *stack, changed, delivery);
	delivery_advance(take(delivery));
	return 0;
}
