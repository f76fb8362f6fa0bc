#include "node/inspect/patch.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "git/pack_export.h"
#include "model/checkout.h"
#include "model/layout.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"
#include "node/storage/storage.h"
#include "node/storage/stored_source.h"
#include "spec/stack/sources.h"

enum { TIMEOUT_S = 5 * 60, API_PATCH_MAX = 4 << 20 };

/*
 * $1 is the size of the pack's listing. $2 is the source's directory in that listing and $3 the one
 * in the patch, each with a final slash. They differ for a source in a submodule. $4 is how binary
 * files are shown, or --numstat. $5 is the part of /src to compare.
 *
 * An LFS file counts as unchanged while it has the digest that its pointer names.
 *
 * The rules of directories above /src apply to it too, so new files are judged in a skeleton
 * of the repository that holds nothing but .gitignore files.
 */
static const char script[] =
	"set -e; scratch=$(mktemp -d /tmp/paddock-diff.XXXXXX); trap 'rm -rf \"$scratch\"' EXIT\n"
	"export GIT_DIR=$scratch/git GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LC_ALL=C\n"
	"top=$scratch/top\n"
	"git init -q --bare; git config core.bare false; mkdir -p \"$top/$2\"; cd \"$top\"\n"
	"head -c \"$1\" | git update-index -z --index-info; git index-pack --stdin >/dev/null\n"
	"git ls-files -z ':(glob)**/.gitignore' | git checkout-index -z --stdin\n"
	"base=$(git write-tree --prefix=\"$2\" 2>/dev/null || git mktree </dev/null)\n"
	"cd /src; git read-tree \"$base\"\n"
	"git grep --cached -lz '^version https://git-lfs.github.com/spec/' | xargs -0r sh -c '\n"
	"for file; do [ -f \"$file\" ] && sum=$(sha256sum <\"$file\") &&\n"
	"git cat-file blob \":0:$file\" | grep -q \"^oid sha256:${sum%% *}\" &&\n"
	"printf \"%s\\0\" \"$file\"; done; true' - | git update-index -z --assume-unchanged --stdin\n"
	"git add -u\n"
	"git ls-files -oz --exclude-standard | sed -z 's,^,./,' >\"$scratch/new\"\n"
	"find \"$top/$2\" -name .gitignore -delete\n"
	"git ls-files -coz --exclude-standard ':(glob)**/.gitignore' |\n"
	"xargs -0r cp -P --parents -t \"$top/$2\" --\n"
	"(cd \"$top/$2\"; GIT_WORK_TREE=$top git check-ignore -z --no-index --stdin || [ $? = 1 ]) "
	"<\"$scratch/new\" >\"$scratch/ignored\"\n"
	"comm -z23 \"$scratch/new\" \"$scratch/ignored\" | git update-index -z --add --stdin\n"
	"export GIT_LITERAL_PATHSPECS=1\n"
	"if [ \"$4\" != --numstat ]; then git diff-index --cached -p \"$4\" "
	"--src-prefix=\"a/$3\" --dst-prefix=\"b/$3\" \"$base\" -- \"$5\"; exit; fi\n"
	"git -c core.quotePath=false diff-index --cached --numstat \"$base\" -- \"$5\" "
	">\"$scratch/counts\"\n"
	"while IFS='\t' read -r added removed file; do\n"
	"printf '%s\\t%s\\t%s\\n' \"$added\" \"$removed\" \"$3$file\"; done <\"$scratch/counts\"";

struct patcher {
	const char *data_dir;
	const struct record *record;
	struct host *host;
	const struct patch_options *options;
	int64_t deadline_ms;
	struct strings done; /* the copies compared so far */
};

static void patcher_release(struct patcher *patcher)
{
	if (patcher->host)
		host_free(patcher->host);
	strings_release(&patcher->done);
}

/* The stack gets a descriptor that can only read, of a file with no name. */
static int open_pack(const struct patcher *patcher, const struct service *service,
		     size_t *listing_size, const char **listed_as, struct error *err)
{
	scoped(stored_source) stored = { 0 };
	owned_fd file = open(patcher->data_dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0400);

	if (file < 0)
		return error_errno(err, "cannot make a file in '%s'", patcher->data_dir);
	if (stored_source_open(patcher->data_dir, patcher->record->release, service, &stored, err) <
	    0)
		return -1;
	/* A checkout has the specs too. */
	if (patcher->record->release->terms.checkout)
		stored.source.left_out = NULL;
	if (pack_export_source(stored.repo, &stored.source, file, listing_size, listed_as, err) < 0)
		return -1;

	int reader = fd_reopen_reading(file);

	return reader < 0 ? error_errno(err, "cannot read a file in '%s'", patcher->data_dir) :
			    reader;
}

static int check_result(const struct patcher *patcher, struct capture *capture, size_t size_so_far,
			struct error *err)
{
	const struct patch_options *options = patcher->options;
	bool is_too_large = capture->truncated ||
			    size_so_far + capture->output.size > options->limit;

	if (is_too_large && options->truncated) {
		capture->output.size = MIN(capture->output.size,
					   options->limit - MIN(size_so_far, options->limit));
		*options->truncated = true;
		return 0;
	}
	if (is_too_large) {
		error_set(err, FAULT_INPUT, "the patch is larger than %zu bytes", options->limit);
		return error_hint(err,
				  "remove what does not belong in it, or add it to .gitignore");
	}
	if (capture->end.status == 0)
		return 0;

	owned(char) start = text_format("%.300s", buffer_text(&capture->errors));

	text_trim_end(start);

	owned(char) said = text_one_line(start);

	return error_set(err, FAULT_INPUT, "git failed in the stack: %s",
			 capture->end.timed_out ? "it ran out of time" : said);
}

static bool spans_repositories(const struct stack *spec)
{
	scoped(sources) sources = { 0 };

	stack_sources(spec, &sources);
	list_each (use, &sources)
		if (!text_equal(use->source->repo, sources.items[0].source->repo))
			return true;
	return false;
}

/* Two repositories may have the same path, so a part says which it is for. git apply skips that. */
static void add_part(const struct stack *spec, const struct source *source,
		     const struct buffer *changes, struct buffer *patch)
{
	if (changes->size > 0 && spans_repositories(spec)) {
		if (source->repo)
			buffer_printf(patch, "# repo %s, at %s\n", source->repo, source->ref);
		else
			buffer_printf(patch, "# the main repository\n");
	}
	buffer_add(patch, changes->data, changes->size);
}

/* What follows `directory` in a path at or below it, or NULL. Either may end with a slash. */
static const char *path_below(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	if (!rest || text_ends_with(directory, "/"))
		return rest;
	return *rest == '/' ? rest + 1 : *rest ? NULL : rest;
}

/* The part of a source's directory that a path of the patch selects, or NULL if there is none. */
static const char *part_of_source(const char *directory, const char *path)
{
	if (!path || !*path || text_equal(path, ".") || path_below(directory, path))
		return ".";

	const char *rest = text_equal(directory, ".") ? path : path_below(path, directory);

	return rest && !*rest ? "." : rest;
}

static const char *git_format(const struct patch_options *options)
{
	if (options->only_counts)
		return "--numstat";
	return options->all_as_text ? "--text" : "--binary";
}

/* For the copy that a service, or with NULL the stack itself, has at /src. */
static int compare(struct patcher *patcher, const struct service *service, struct buffer *patch,
		   struct error *err)
{
	const struct patch_options *options = patcher->options;
	const struct stack *spec = patcher->record->release->spec;
	const struct source *source = service_source(spec, service);
	const char *directory = source ? source->path : NULL, *listed_as = directory;
	const char *part = directory ? part_of_source(directory, options->path) : NULL;
	owned(char) copy = storage_source_path(patcher->data_dir, patcher->record, service);
	scoped(capture) capture = { 0 };
	scoped(strings) argv = { 0 };
	size_t listing_size = 0;

	if (!part || strings_contain(&patcher->done, copy) ||
	    (options->truncated && *options->truncated))
		return 0;
	strings_add(&patcher->done, copy);

	owned_fd pack = open_pack(patcher, service, &listing_size, &listed_as, err);
	/*
	 * A made-up service runs git, since the real one may have a workdir that is gone, or an
	 * image without git.
	 */
	const struct service reader = { .name = "diff", .source = *source };
	const struct task_request request = {
		patcher->record, &reader, .argv = &argv, .source = copy,
		.timeout_s = clock_left_ms(patcher->deadline_ms) / 1000 + 1
	};

	task_add_script(&argv, script, "diff");
	strings_addf(&argv, "%zu", listing_size);
	strings_addf(&argv, text_equal(listed_as, ".") ? "" : "%s/", listed_as);
	strings_addf(&argv, text_equal(directory, ".") ? "" : "%s/", directory);
	strings_add_many(&argv, git_format(options), part);
	if (pack < 0 ||
	    capture_run(patcher->host, &request, pack, options->limit, &capture, err) < 0 ||
	    check_result(patcher, &capture, patch->size, err) < 0)
		return error_wrap(err, "cannot compare source '%s'", directory);
	add_part(spec, source, &capture.output, patch);
	return 0;
}

int patch_make_with(const char *data_dir, const struct record *record,
		    const struct patch_options *options, struct buffer *patch, struct error *err)
{
	scoped(patcher) patcher = { data_dir, record, .options = options,
				    .deadline_ms = clock_monotonic_ms() +
						   options->timeout_s * 1000 };
	const struct service whole = { .source = checkout_source(record->release->spec) };

	if (host_connect(data_dir, &patcher.host, err) < 0)
		return -1;
	if (record->release->terms.checkout)
		return compare(&patcher, &whole, patch, err);
	if (compare(&patcher, NULL, patch, err) < 0)
		return -1;
	list_each (service, &record->release->spec->services)
		if (compare(&patcher, service, patch, err) < 0)
			return -1;
	return 0;
}

int patch_make(const char *data_dir, const struct record *record, size_t limit,
	       struct buffer *patch, struct error *err)
{
	const struct patch_options options = { limit, TIMEOUT_S };

	return patch_make_with(data_dir, record, &options, patch, err);
}

/* The comparison has a time limit of its own, so it ignores the lifeline and runs to its end. */
int patch_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	owned_fd lifeline = lifeline_fork(err);
	scoped(buffer) patch = { 0 };
	owned(record) record = NULL;
	bool only_counts = json_get_flag(arguments, "only_counts"), truncated = false;
	const struct patch_options options = { API_PATCH_MAX, TIMEOUT_S, .only_counts = only_counts,
					       .path = json_get_text(arguments, "path"),
					       .truncated = only_counts ? &truncated : NULL };

	if (lifeline < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &record, err) < 0 ||
	    patch_make_with(data_dir, record, &options, &patch, err) < 0)
		return -1;
	*result = truncated ? json_pack("{sb}", "truncated", true) : json_object();
	json_set_bytes(*result, "patch", &patch);
	return 0;
}
