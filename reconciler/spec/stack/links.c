#include "spec/stack/links.h"

#include "spec/fields/forms.h"
#include "spec/yaml/limits.h"

static const struct type type_target = { &form_text };

static const struct field link_fields[] = {
	{ "to", &type_target, offsetof(struct link, to), 0, "The service, as STACK/SERVICE." },
	{ "port", &type_port, offsetof(struct link, port), 0,
	  "The port that it has inside this stack. The default is the service's own." },
	{ 0 },
};

static const struct type type_link = { &form_abbreviated, .fields = link_fields, .main_key = "to" };

const struct type type_links = {
	&form_named,	    .overlay = OVERLAY_KEYS, .noun = "link",
	.max = LIMIT_LINKS, .item = &type_link,	     .item_size = sizeof(struct link),
};
const struct type type_allow = { &form_set };
const struct type type_allowed_links = { &form_set };

void links_clear(struct links *links)
{
	type_release(&type_links, links);
	*links = (struct links){ 0 };
}
