#include "spec/stack/dockerfile.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/env.h"

static void finish_dockerfile(const struct field_context *context, const struct yaml_node *node,
			      void *object)
{
	struct dockerfile *dockerfile = object;

	if (text_equal(dockerfile->context, "."))
		text_set(&dockerfile->context, NULL);
	if (!yaml_node_get(node, "file"))
		dockerfile->file = dockerfile->context ?
					   text_format("%s/Dockerfile", dockerfile->context) :
					   text_copy("Dockerfile");
	list_each (arg, &dockerfile->args) {
		owned(char) name = env_missing_name(arg->value, &(struct pairs){ 0 });

		if (!name)
			continue;
		report_at(context->report, yaml_node_key_position(node, "args"),
			  "argument '%s' uses '${%s}', but 'args' can have no secret or variable",
			  arg->key, name);
		report_hint(
			context->report,
			"list a secret in 'build.secrets', and use RUN --mount=type=secret,id=%s",
			name);
	}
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
	{ "forbidden", &type_flag, AT(forbidden), FIELD_INTERNAL,
	  "Paddock sets this where the stack may not be root. The service then cannot start." },
	{ 0 },
};

const struct type type_dockerfile = { &form_abbreviated, .fields = fields, .main_key = "file",
				      .finish = finish_dockerfile, .overlay = OVERLAY_KEYS };

void dockerfile_list_services(const struct stack *stack, struct strings *into)
{
	list_each (service, &stack->services)
		if (service->dockerfile.file)
			strings_add(into, service->name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct service *)a)->name, ((const struct service *)b)->name);
}

void dockerfile_stub_services(struct stack *stub, const struct strings *names)
{
	list_each (name, names) {
		struct service *service = (struct service *)stack_service(stub, *name);

		if (!service) {
			service = list_add(&stub->services);
			*service = (struct service){ text_copy(*name) };
		}
		text_set(&service->dockerfile.file, "Dockerfile");
		qsort(stub->services.items, stub->services.count, sizeof(*service), compare_names);
	}
}
