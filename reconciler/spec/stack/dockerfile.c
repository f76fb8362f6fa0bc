#include "spec/stack/dockerfile.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/env.h"

static void finish_dockerfile(const struct field_context *context UNUSED,
			      const struct yaml_node *node, void *object)
{
	struct dockerfile *dockerfile = object;

	if (text_equal(dockerfile->context, "."))
		text_set(&dockerfile->context, NULL);
	if (!yaml_node_get(node, "file"))
		dockerfile->file = dockerfile->context ?
					   text_format("%s/Dockerfile", dockerfile->context) :
					   text_copy("Dockerfile");
}

static const struct type type_target = { &form_text };

#define AT(member) offsetof(struct dockerfile, member)

static const struct field fields[] = {
	{ "file", &type_directory, AT(file), 0,
	  "Its path in the source. The default is Dockerfile, in the context." },
	{ "context", &type_directory, AT(context), 0,
	  "The directory of the source that COPY reads. The default is all of it." },
	{ "target", &type_target, AT(target), 0, "The stage to build. The default is the last." },
	{ "args", &type_env, AT(args), 0, "The values of its ARG instructions." },
	{ 0 },
};

const struct type type_dockerfile = { &form_abbreviated, .fields = fields, .main_key = "file",
				      .finish = finish_dockerfile, .overlay = OVERLAY_KEYS };
