#include "forge/client/put_pull.h"

#include "base/text.h"
#include "forge/client/call.h"

static int read_pull(struct forge *forge, unsigned number, json_t **pull, struct error *err)
{
	owned(char) path = text_format("pulls/%u", number);
	scoped(call) call = { .path = path };

	if (call_make(forge, &call, err) < 0)
		return error_wrap(err, "cannot read pull request %u", number);
	json_decref(*pull);
	*pull = json_incref(call.result);
	return 0;
}

static int update_text(struct forge *forge, const json_t *pull, const struct new_pull *wanted,
		       struct error *err)
{
	unsigned number = (unsigned)json_get_number(pull, "number");
	owned(char) path = text_format("pulls/%u", number);
	owned(json) text = json_pack("{so so}", "title", json_text(wanted->title), "body",
				     json_text(wanted->body));
	scoped(call) call = { .method = "PATCH", .path = path, .body = text };

	if (text_equal(json_get_text(pull, "title"), wanted->title) &&
	    text_equal(json_get_text(pull, "body"), wanted->body))
		return 0;
	if (!forge->login && forge->operations->identify &&
	    forge->operations->identify(forge, err) < 0)
		return -1;
	if (!text_equal(json_get_text(json_object_get(pull, "user"), "login"), forge->login))
		return 0;
	if (call_make(forge, &call, err) < 0)
		return error_wrap(err, "cannot update pull request %u", number);
	return 0;
}

int put_pull(struct forge *forge, const struct put_pull *request, json_t *reply, struct error *err)
{
	owned(json) pull = NULL;
	unsigned number = request->earlier;
	bool moved = false;

	/* On Gitea, an administrator can delete a pull request. */
	if (number && read_pull(forge, number, &pull, err) < 0 && err->kind != FAULT_MISSING)
		return -1;
	error_release(err);

	bool is_open = text_equal(json_get_text(pull, "state"), "open");

	if (!is_open && request->unless_closed) {
		json_object_set_new(reply, "number", json_integer(number));
		json_object_set_new(reply, "closed", json_true());
		return 0;
	}
	if (!is_open &&
	    (forge->operations->open_pull(forge, request->wanted, &number, &moved, err) < 0 ||
	     read_pull(forge, number, &pull, err) < 0))
		return -1;
	if (update_text(forge, pull, request->wanted, err) < 0)
		return -1;
	json_object_set_new(reply, "number", json_integer(number));
	json_object_set_new(reply, "url", json_text(json_get_text(pull, "html_url")));
	json_object_set_new(reply, "updated", json_boolean(is_open));
	return 0;
}
