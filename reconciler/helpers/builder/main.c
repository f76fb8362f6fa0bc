/*
 * paddock-builder does the parts of a build that read untrusted input. It runs in the build's
 * sandbox, in /src. base/builder.h has what it shares with the executor.
 *
 *	run COMMAND...		runs a command, and masks the secrets in its output
 *	bases RECIPE		lists the images that a Dockerfile reads
 *	image RECIPE		builds the Dockerfile, given those images
 *
 * A RECIPE is FILE CONTEXT TARGET [NAME=VALUE]..., where TARGET may be empty.
 */
#include <string.h>

#include "base/builder.h"
#include "base/file.h"
#include "base/text.h"
#include "helpers/builder/buildah.h"
#include "helpers/builder/mask.h"

enum { AT_VERB = 1, AT_FILE, AT_CONTEXT, AT_TARGET, AT_ARGS };

static int run_command(char **argv, const struct pairs *secrets, int *status, struct error *err)
{
	scoped(process) command = { 0 };

	strings_add_array(&command.argv, (const char *const *)argv);
	/* The command has each secret under its own name. */
	list_each (secret, secrets) {
		owned(char) variable = text_format(BUILDER_SECRET "%s", secret->key);

		unsetenv(variable);
	}
	return mask_run(&command, secrets, status, err);
}

static void read_recipe(char **argv, struct recipe *recipe)
{
	*recipe = (struct recipe){ argv[AT_FILE], argv[AT_CONTEXT], argv[AT_TARGET] };
	for (char **arg = argv + AT_ARGS; *arg; arg++) {
		char *value = *arg;
		const char *name = strsep(&value, "=");

		pairs_set(&recipe->args, name, value ? value : "");
	}
}

static int run(int argc, char **argv, int *status, struct error *err)
{
	const char *verb = argc > AT_VERB + 1 ? argv[AT_VERB] : NULL;
	scoped(pairs) secrets = { 0 };
	scoped(recipe) recipe = { 0 };
	scoped(bases) bases = { 0 };

	mask_read_secrets(&secrets);
	if (text_equal(verb, "run"))
		return run_command(argv + AT_VERB + 1, &secrets, status, err);
	if (argc < AT_ARGS || !(text_equal(verb, "bases") || text_equal(verb, "image")))
		return error_set(err, FAULT_USAGE, "usage: paddock-builder run|bases|image ...");
	read_recipe(argv, &recipe);
	if (bases_find(&recipe, &bases, err) < 0)
		return -1;
	if (text_equal(verb, "image"))
		return buildah_build(&recipe, &bases, &secrets, status, err);

	owned(char) list = strings_join(&bases.references, "\n");

	return file_replace_text("/tmp/" BUILDER_BASE_LIST, list, (struct file_options){ 0 }, err);
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };
	int status = 0;

	if (run(argc, argv, &status, &err) < 0)
		return error_report(&err);
	process_exit_like(status);
}
