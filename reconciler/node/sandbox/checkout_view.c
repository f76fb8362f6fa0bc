#include "node/sandbox/checkout_view.h"

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/checkout.h"

int checkout_view_add_source(const struct host *host, const struct sandbox_command *command,
			     struct launch *launch, struct error *err)
{
	const struct record *record = command->record;
	owned(char) top = layout_stack_path(host_data_dir(host), record->incarnation,
					    STACK_CHECKOUT);
	owned(char) checkout = host_path(host, top);
	owned(char) path = host_path(host, command->source);
	owned_fd directory = tree_open_joined(path);

	/* The launcher opens it again by the same rules, since the stack can change it meanwhile.
	 */
	if (directory >= 0) {
		launch_add_mount(launch, command->source, "/src", LAUNCH_JOINED);
		return 0;
	}
	if (!file_exists(checkout))
		return error_set(err, FAULT_MISSING, "there is no /src without the checkout");
	if (text_equal(command->cwd, CHECKOUT_MOUNT))
		return 0;
	return error_set(err, FAULT_INPUT,
			 "there is no /src, since '" CHECKOUT_MOUNT
			 "/%s' is no longer a directory; "
			 "put it back with 'paddock exec %s --cwd " CHECKOUT_MOUNT "'",
			 service_source(record->release->spec, command->service)->path,
			 record->name);
}

void checkout_view_add(const struct host *host, const struct sandbox_command *command,
		       struct launch *launch)
{
	const struct record *record = command->record;
	const struct source *source = service_source(record->release->spec, command->service);
	owned(char) top = layout_stack_path(host_data_dir(host), record->incarnation,
					    STACK_CHECKOUT);

	/* The command that makes the checkout runs before there is one. */
	launch_add_mount(launch, top, CHECKOUT_MOUNT, LAUNCH_OPTIONAL);
	list_each (variable, &launch->env) {
		const char *path = text_after(*variable, "PATH=");

		if (path)
			text_move(variable,
				  text_format("PATH=" CHECKOUT_MOUNT "/" CHECKOUT_PROGRAMS ":%s",
					      path));
	}
	if (source)
		strings_addf(&launch->env, "PADDOCK_SOURCE=" CHECKOUT_MOUNT "/%s", source->path);
}
