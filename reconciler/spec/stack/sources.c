#include "spec/stack/sources.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"

enum { REF_LENGTH_MAX = 250 };

static int refine_repo_name(char **name, struct error *err)
{
	if (!strpbrk(*name, ":/"))
		return name_check(*name, err);
	/* The text is not quoted back: a URL may hold a password. */
	error_set(err, FAULT_INPUT, "a repository is given by its name, not by its URL");
	return error_hint(err, "the names are under 'repos' in the host's file");
}

static int refine_ref(char **ref, struct error *err)
{
	if (text_after(*ref, "refs/")) {
		error_set(err, FAULT_INPUT, "'%.60s' is the full name of a ref", *ref);
		return error_hint(err, "leave out 'refs/heads/' or 'refs/tags/'");
	}
	if (strlen(*ref) <= REF_LENGTH_MAX && name_is_ref(*ref))
		return 0;
	return error_set(err, FAULT_INPUT, "'%.60s' cannot name a branch, a tag or a commit", *ref);
}

static void finish_source(const struct field_context *context, const struct yaml_node *node,
			  void *object)
{
	struct source *source = object;

	if (!context->partial && yaml_node_get(node, "ref") && !yaml_node_get(node, "repo")) {
		report_at(context->report, yaml_node_key_position(node, "ref"),
			  "%s has a 'ref', but no 'repo'", context->name);
		report_hint(context->report,
			    "name one of the host's 'repos', which may list this repository too");
	}
	if (source->repo && !source->ref)
		source->ref = text_copy(SOURCE_DEFAULT_REF);
	if (!yaml_node_get(node, "path"))
		source->path = text_copy(".");
	/* Otherwise the path would be looked for in the wrong repository, and reported too. */
	if (context->partial || (yaml_node_get(node, "repo") && !source->repo) ||
	    (yaml_node_get(node, "ref") && !source->repo))
		text_set(&source->path, NULL);
}

static const struct type type_repo_name = { &form_text, .refine = refine_repo_name,
					    .pattern = NAME_PATTERN };
static const struct type type_ref = { &form_text, .refine = refine_ref };

static const struct field fields[] = {
	{ "repo", &type_repo_name, offsetof(struct source, repo), 0,
	  "One of the host's repos. The default is the repository that has the spec." },
	{ "ref", &type_ref, offsetof(struct source, ref), 0,
	  "With repo: a branch, which is followed, a tag or a commit. The default is main." },
	{ "path", &type_directory, offsetof(struct source, path), 0,
	  "A directory of the repository. The default is all of it." },
	{ 0 },
};

static const struct foreign_key foreign[] = {
	{ "branch", "Paddock calls it 'ref'" },
	{ "commit", "Paddock calls it 'ref'" },
	{ "tag", "Paddock calls it 'ref'" },
	{ "url", "list the URL under 'repos' in the host's file, and write its name as 'repo'" },
	{ 0 },
};

const struct type type_source = { &form_abbreviated,	   .fields = fields,
				  .foreign = foreign,	   .main_key = "path",
				  .finish = finish_source, .overlay = OVERLAY_KEYS };
const struct type type_repo_names = { &form_set, .refine = refine_repo_name,
				      .pattern = NAME_PATTERN };

void stack_sources(const struct stack *stack, struct sources *into)
{
	if (stack->source.path)
		*list_add(into) = (struct source_use){ &stack->source, NULL };
	list_each (service, &stack->services)
		if (service->source.path)
			*list_add(into) = (struct source_use){ &service->source, service };
}

void sources_release(struct sources *sources)
{
	free(sources->items);
	*sources = (struct sources){ 0 };
}

void stack_source_repos(const struct stack *stack, struct strings *into)
{
	scoped(sources) sources = { 0 };

	stack_sources(stack, &sources);
	list_each (use, &sources)
		if (use->source->repo)
			strings_add_once(into, use->source->repo);
}

bool source_equal(const struct source *a, const struct source *b)
{
	if (!a || !b)
		return a == b;
	return text_equal(a->path, b->path) && text_equal(a->repo, b->repo) &&
	       text_equal(a->ref, b->ref);
}

char *source_key(const struct source *source)
{
	return source->repo ? text_format("/%s@%s:%s", source->repo, source->ref, source->path) :
			      text_copy(source->path);
}

bool source_key_is_path(const char *key)
{
	return *key != '/';
}

char *ref_key(const char *repo, const char *ref)
{
	return text_format("%s@%s", repo, ref);
}

char *ref_key_repo(const char *key)
{
	return text_slice(key, strcspn(key, "@"));
}

char *source_describe(const struct source *source)
{
	return source->repo ?
		       text_format("'%s' of %s@%s", source->path, source->repo, source->ref) :
		       text_format("'%s'", source->path);
}
