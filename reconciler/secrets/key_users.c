#include "secrets/key_users.h"

#include "base/text.h"
#include "model/record.h"
#include "spec/stack/secret_line.h"
#include "spec/yaml/yaml_node.h"

static const char *const use_names[] = {
	[KEY_USE_CURRENT] = "current",
	[KEY_USE_OLD] = "old",
	[KEY_USE_NONE] = "none",
};

static enum key_use use_of(const char *text, const struct host_recipients *recipients)
{
	scoped(secret_line) line = { 0 };
	scoped(error) ignored = { 0 };
	enum key_use use = KEY_USE_NONE;

	if (secret_line_parse(text, &line, &ignored) < 0)
		return use;
	list_each (held, &recipients->held) {
		if (!strings_contain(&line.recipients, *held))
			continue;
		if (text_equal(*held, recipients->current))
			return KEY_USE_CURRENT;
		use = KEY_USE_OLD;
	}
	return use;
}

static void add(struct key_users *users, const char *stack, const char *name, bool children,
		enum key_use use)
{
	list_each (user, users)
		if (text_equal(user->stack, stack) && text_equal(user->name, name) &&
		    user->children == children && user->use == use)
			return;
	*list_add(users) = (struct key_user){ text_copy(stack), text_copy(name), children, use };
}

static void add_gateways(const char *stack, const struct gateways *gateways, bool children,
			 const struct host_recipients *recipients, struct key_users *users)
{
	list_each (gateway, gateways)
		if (gateway->ciphertext)
			add(users, stack, gateway->secret, children,
			    use_of(gateway->ciphertext, recipients));
}

static void add_release(const struct release *release, const struct host_recipients *recipients,
			struct key_users *users)
{
	const struct stack *spec = release->spec;
	const struct yaml_node *defaults = yaml_node_get(spec->children.defaults, "secrets");

	list_each (secret, &spec->secrets)
		if (secret->kind == SECRET_AGE)
			add(users, spec->name, secret->name, false,
			    use_of(secret->ciphertext, recipients));
	add_gateways(spec->name, &spec->gateways, false, recipients, users);
	add_gateways(spec->name, &spec->children.gateways, true, recipients, users);
	if (!defaults)
		return;
	list_each (entry, &defaults->members) {
		const struct yaml_node *line = yaml_node_get(yaml_node_get(defaults, entry->key),
							     "age");

		if (line && line->text)
			add(users, spec->name, entry->key, true, use_of(line->text, recipients));
	}
}

void key_users_find(const struct desired *desired, const struct map *records,
		    const struct host_recipients *recipients, struct key_users *users)
{
	list_each (entry, &desired->releases)
		add_release(entry->value, recipients, users);
	list_each (entry, records) {
		const struct record *record = entry->value;

		if (!record_is_live(record))
			continue;
		add_release(record->release, recipients, users);
		if (record->fallback)
			add_release(record->fallback, recipients, users);
	}
}

json_t *key_users_to_json(const struct key_users *users)
{
	json_t *json = json_array();

	list_each (user, users)
		json_array_append_new(json, json_pack("{ss so sb ss}", "stack", user->stack, "name",
						      json_text(user->name), "children",
						      user->children, "key", use_names[user->use]));
	return json;
}

void key_users_release(struct key_users *users)
{
	list_each (user, users) {
		free(user->stack);
		free(user->name);
	}
	free(users->items);
}

void host_recipients_release(struct host_recipients *recipients)
{
	strings_release(&recipients->held);
}
