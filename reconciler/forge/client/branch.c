#include "forge/client/branch.h"

#include "base/text.h"
#include "forge/client/call.h"

int branch_is_at(struct forge *forge, const char *branch, const char *commit, bool *answer,
		 struct error *err)
{
	owned(char) ref = text_format("refs/heads/%s", branch);
	owned(char) escaped = text_url_escape(text_after(ref, "refs/"));
	owned(char) path = text_format("%s/%s", forge->operations->dialect->ref_path, escaped);
	scoped(call) call = { .path = path };

	*answer = false;
	if (call_make(forge, &call, err) < 0)
		return error_wrap(err, "cannot read branch %s", branch);
	json_each (item, call.result)
		if (text_equal(json_get_text(item, "ref"), ref))
			*answer = text_equal(json_get_text(json_object_get(item, "object"), "sha"),
					     commit);
	return 0;
}
