#include "reader/requested.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "git/merge.h"
#include "reader/baseline.h"
#include "reader/process.h"
#include "reader/releases.h"
#include "source/request.h"
#include "source/request_secret_names.h"

/* `asked` and `file` are those of request_resolve(). */
static int resolve(struct repo *repo, const json_t *arguments, const struct stack_request *request,
		   const struct yaml_node *asked, const char *file, json_t **result,
		   struct error *err)
{
	struct request_query query = { repo, .config = reader_config(), .cache = reader_cache() };
	struct map releases = { 0 };

	if (baseline_read(repo, json_object_get(arguments, "main"), &query.main, err) < 0 ||
	    request_resolve(&query, request, asked, file, &releases, err) < 0)
		return -1;
	*result = json_pack("{so}", "stacks",
			    releases_encode(&releases, NULL, json_object_get(arguments, "known")));
	map_release_with(&releases, release_free);
	return 0;
}

int reader_decide(const json_t *arguments, json_t **result, struct error *err)
{
	owned(stack_request) request = NULL;
	owned(repo) repo = NULL;

	if (stack_request_from_json(json_object_get(arguments, "request"), &request, err) < 0 ||
	    reader_open_repo(&repo, err) < 0) {
		/* Neither is a verdict on the request. */
		err->kind = FAULT_TRANSIENT;
		return -1;
	}
	return resolve(repo, arguments, request, NULL, NULL, result, err);
}

/* The audit branches are in the same repository, and must not become a stack's source. */
static int check_related(struct repo *repo, const struct stack_request *request, const char *branch,
			 struct error *err)
{
	owned(char) base = NULL;

	if (text_equal(request->basis, request->revision))
		return 0;
	if (repo_merge_base(repo, request->basis, request->revision, &base, err) < 0)
		return -1;
	return base ? 0 :
		      error_set(err, FAULT_INPUT, "commit %.7s shares no history with branch %s",
				request->revision, branch);
}

static struct stack_request *begin_request(const json_t *arguments)
{
	struct stack_request *request = xalloc(sizeof(*request));

	request->id = text_copy(json_get_text(arguments, "id"));
	request->actor = text_copy(json_get_text(arguments, "actor"));
	request->api_key = text_copy(json_get_text(arguments, "api_key"));
	request->basis = text_copy(json_get_text(json_object_get(arguments, "main"), "commit"));
	request->revision = text_copy(json_get_text(arguments, "revision"));
	request->checkout = json_get_flag(arguments, "checkout");
	request->is_check = json_get_flag(arguments, "is_check");
	json_get_pairs(arguments, "commits", &request->commits);
	return request;
}

int reader_submit(const json_t *arguments, json_t **result, struct error *err)
{
	const json_t *given = json_object_get(arguments, "input");
	const struct request_input input = {
		json_get_text(given, "spec"), json_get_text(given, "file"),
		json_get_text(given, "name"), json_get_text(given, "parent"),
		json_get_text(given, "ttl"),  json_object_get(given, "fork_of")
	};
	bool restricted = json_is_array(json_object_get(arguments, "parents"));
	owned(stack_request) request = begin_request(arguments);
	owned(yaml_node) document = NULL;
	scoped(strings) parents = { 0 };
	owned(repo) repo = NULL;

	if (reader_open_repo(&repo, err) < 0 ||
	    check_related(repo, request, json_get_text(arguments, "branch"), err) < 0 ||
	    request_parse(&input, &document, err) < 0 ||
	    request_declare_secrets(&document, json_object_get(arguments, "secrets"), err) < 0)
		return -1;
	request->is_fork = input.fork_of != NULL;
	request->document = yaml_node_to_json(document);
	request->name = text_copy(json_get_text(request->document, "name"));
	json_get_strings(arguments, "parents", &parents);
	/* This comes first, so that a key learns nothing about a parent that is not its own. */
	if (request_check_parent(request, restricted ? &parents : NULL, err) < 0 ||
	    resolve(repo, arguments, request, document, input.file, result, err) < 0)
		return -1;
	json_object_set(*result, "document", request->document);
	return 0;
}
