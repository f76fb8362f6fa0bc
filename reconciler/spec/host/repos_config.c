#include "spec/host/repos_config.h"

#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/yaml/limits.h"

/* The text is not quoted back: a URL may hold a password. */
static int refine_url(char **url, struct error *err)
{
	return name_is_operand(*url) ? 0 : error_set(err, FAULT_INPUT, "this is no URL or path");
}

const struct type type_repo_url = { &form_text, .refine = refine_url };

static void finish_repo(const struct field_context *context, const struct yaml_node *node,
			void *object)
{
	const struct repo_config *repo = object;

	if (!context->partial && !yaml_node_get(node, "url"))
		report_at(context->report, context->at, "%s needs 'url'", context->name);
	if (repo->ignore_forge && yaml_node_get(node, "forge"))
		report_at(context->report, yaml_node_key_position(node, "ignore_forge"),
			  "%s cannot have both 'forge' and 'ignore_forge'", context->name);
}

static const struct field repo_fields[] = {
	{ "url", &type_repo_url, offsetof(struct repo_config, url), 0,
	  "Any URL or path that git takes." },
	{ "forge", &type_forge, offsetof(struct repo_config, forge), 0,
	  "Where its pull requests are. The default is the host's forge, on the same server." },
	{ "ignore_forge", &type_flag, offsetof(struct repo_config, ignore_forge), 0,
	  "Whether to do without the host's forge, although the repo is on the same server." },
	{ 0 },
};

static const struct type type_repo = { &form_abbreviated, .fields = repo_fields, .main_key = "url",
				       .finish = finish_repo };

const struct type type_repos = { &form_named, .noun = "repo", .max = LIMIT_REPOS,
				 .item = &type_repo, .item_size = sizeof(struct repo_config) };

static void finish_trust(const struct field_context *context, const struct yaml_node *node,
			 void *object UNUSED)
{
	if (!context->partial && !yaml_node_get(node, "allowed_signers"))
		report_at(context->report, context->at, "%s needs 'allowed_signers'",
			  context->name);
}

static const struct field trust_fields[] = {
	{ "allowed_signers", &type_host_path, offsetof(struct trust_config, allowed_signers), 0,
	  "The file with the SSH keys of which one must have signed a head." },
	{ 0 },
};

const struct type type_trust = { &form_object, .fields = trust_fields, .finish = finish_trust };
