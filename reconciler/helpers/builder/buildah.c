#include "helpers/builder/buildah.h"

#include <string.h>
#include <unistd.h>

#include "base/builder.h"
#include "base/file.h"
#include "base/text.h"
#include "helpers/builder/bind_mounts.h"
#include "helpers/builder/mask.h"

#define DOCKERFILE "/tmp/Dockerfile"
#define POLICY "/tmp/policy.json"
#define HELPERS "/tmp/helpers"
#define RESULT "/tmp/result"

static void begin(struct process *buildah, const char *command)
{
	strings_add(&buildah->argv, "buildah");
	strings_addf(&buildah->argv, "--root=%s/" BUILDER_LAYERS, getenv("HOME"));
	strings_add_many(&buildah->argv, "--runroot=/tmp/run", "--storage-driver=overlay", command);
	if (!text_equal(command, "tag"))
		strings_add(&buildah->argv, "--signature-policy=" POLICY);
	/* With these it knows that it is not the machine's root, and has its namespace already. */
	pairs_set(&buildah->env, "_CONTAINERS_USERNS_CONFIGURED", "done");
	pairs_set(&buildah->env, "BUILDAH_ISOLATION", "chroot");
	/* After pivot_root(), version 1.39 fails on the sandbox's read-only root. */
	pairs_set(&buildah->env, "BUILDAH_NOPIVOT", "true");
	pairs_set(&buildah->env, "CONTAINERS_HELPER_BINARY_DIR", HELPERS);
	pairs_set(&buildah->env, "XDG_RUNTIME_DIR", "/tmp");
	pairs_set(&buildah->env, "TMPDIR", "/tmp");
}

/*
 * As in "FROM node AS node". A --build-context of that name would take the place of the stage too,
 * so such an image gets a tag instead.
 */
static bool could_name_a_stage(const char *reference)
{
	return !strpbrk(reference, "/:@$");
}

static int tag_image(const char *id, const char *name, struct error *err)
{
	scoped(process) tag = { 0 };

	begin(&tag, "tag");
	strings_add_many(&tag.argv, "--", id, name);
	return process_run(&tag, NULL, PROGRAM_TIMEOUT_MS, NULL, err);
}

/* Puts each base image among buildah's own, and adds reference -> the id that it has there. */
static int load_bases(const struct bases *bases, struct pairs *ids, struct error *err)
{
	for (size_t i = 0; i < bases->references.count; i++) {
		const char *reference = bases->references.items[i];
		scoped(process) pull = { 0 };
		scoped(buffer) output = { 0 };

		begin(&pull, "pull");
		strings_add(&pull.argv, "--quiet");
		strings_addf(&pull.argv, "oci:" BUILDER_BASES "/%zu:" BUILDER_TAG, i);
		if (process_run(&pull, NULL, PROGRAM_TIMEOUT_MS, &output, err) < 0)
			return error_wrap(err, "cannot load image '%s'", reference);

		owned(char) id = buffer_take(&output);

		text_trim_end(id);
		if (could_name_a_stage(reference) && tag_image(id, reference, err) < 0)
			return error_wrap(err, "cannot name image '%s'", reference);
		/* The build's output names the image only by this id. */
		dprintf(STDOUT_FILENO, "%s is %.12s\n", reference, id);
		pairs_set(ids, reference, id);
	}
	return 0;
}

/* buildah looks some names up before it has replaced their variables, and some afterwards. */
static void add_bases(const struct bases *bases, const struct pairs *ids, struct strings *argv)
{
	scoped(pairs) names = { 0 };

	pairs_extend(&names, ids);
	list_each (spelling, &bases->spellings)
		pairs_set(&names, spelling->key, pairs_get(ids, spelling->value));
	list_each (name, &names)
		if (!could_name_a_stage(name->key))
			strings_addf(argv, "--build-context=%s=container-image://%s", name->key,
				     name->value);
}

static void add_recipe(const struct recipe *recipe, struct strings *argv)
{
	list_each (arg, &recipe->args)
		strings_addf(argv, "--build-arg=%s=%s", arg->key, arg->value);
	if (*recipe->target)
		strings_addf(argv, "--target=%s", recipe->target);
	strings_add(argv, "--file=" DOCKERFILE);
	/* It is absolute, so that it cannot be taken for a URL or an option. */
	strings_addf(argv, "/src/%s", recipe->context);
}

/* A Dockerfile may have a list of files to ignore beside it, so its copy gets a link to that. */
static int write_dockerfile(const struct recipe *recipe, struct error *err)
{
	owned(char) ignored = text_format("/src/%s.dockerignore", recipe->file);

	if (bind_mounts_mark(recipe, DOCKERFILE, err) < 0)
		return -1;
	return file_exists(ignored) ? file_link(DOCKERFILE ".dockerignore", ignored, err) : 0;
}

/*
 * The steps use the sandbox's network, so netavark is never run. But Debian 13's buildah does not
 * start unless it finds a program of that name, and its package does not bring one.
 */
static int provide_netavark(struct error *err)
{
	if (directory_make(HELPERS, 0755, err) < 0)
		return -1;
	return file_link(HELPERS "/netavark", "/usr/bin/false", err);
}

static int write_image(struct error *err)
{
	owned(char) id = file_read_text(RESULT);
	scoped(process) push = { 0 };

	if (!id)
		return error_set(err, FAULT_INPUT, "buildah has made no image");
	begin(&push, "push");
	strings_add_many(&push.argv, "--quiet", "--disable-compression", "--format=oci", "--", id);
	strings_add(&push.argv, "oci:" BUILDER_OUTPUT ":" BUILDER_TAG);
	if (process_run(&push, NULL, PROGRAM_TIMEOUT_MS, NULL, err) < 0)
		return error_wrap(err, "cannot write the image");
	return 0;
}

int buildah_build(const struct recipe *recipe, const struct bases *bases,
		  const struct pairs *secrets, int *status, struct error *err)
{
	/* The host's own policy was applied when the base images were pulled. */
	static const char policy[] = "{\"default\": [{\"type\": \"insecureAcceptAnything\"}]}";
	scoped(pairs) ids = { 0 };
	scoped(process) build = { 0 };

	if (file_replace_text(POLICY, policy, (struct file_options){ 0 }, err) < 0 ||
	    provide_netavark(err) < 0 || write_dockerfile(recipe, err) < 0 ||
	    load_bases(bases, &ids, err) < 0)
		return -1;
	begin(&build, "build");
	/* In the OCI format, SHELL would be ignored. */
	strings_add_many(&build.argv, "--layers", "--pull=never", "--format=docker");
	strings_add(&build.argv, "--iidfile=" RESULT);
	list_each (secret, secrets)
		strings_addf(&build.argv, "--secret=id=%s,env=" BUILDER_SECRET "%s", secret->key,
			     secret->key);
	add_bases(bases, &ids, &build.argv);
	add_recipe(recipe, &build.argv);
	if (mask_run(&build, secrets, status, err) < 0)
		return -1;
	return *status == 0 ? write_image(err) : 0;
}
