#include "forge/repo_page.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/host/repo_url.h"

static const struct {
	const char *api; /* what the URL of the API adds to that of the site */
	const char *pull, *file_at_commit, *file_on_branch;
} paths[] = {
	[FORGE_GITHUB] = { "/api/v3", "pull", "blob", "blob" },
	[FORGE_GITEA] = { "/api/v1", "pulls", "src/commit", "src/branch" },
};

/* NULL unless git fetches that very repository over HTTP. */
static char *site_of_repo(const struct forge_config *config, const char *repo)
{
	scoped(repo_url) url = { 0 };
	scoped(buffer) site = { 0 };

	repo_url_split(repo, &url);

	owned(char) full_name = repo_url_full_name(&url);

	if (!url.is_http || !text_equal(full_name, config->repository))
		return NULL;
	buffer_add_text(&site, url.site);
	for (size_t i = 0; i + 2 < url.segments.count; i++)
		buffer_printf(&site, "/%s", url.segments.items[i]);
	return buffer_take(&site);
}

/* GitHub's own servers have the API under another host name, and all others below a path. */
static char *site_of_api(const struct forge_config *config)
{
	const char *suffix = paths[config->kind].api;
	const char *host = text_after(config->api, "https://api.");

	if (text_ends_with(config->api, suffix))
		return text_slice(config->api, strlen(config->api) - strlen(suffix));
	return host && config->kind == FORGE_GITHUB ? text_format("https://%s", host) : NULL;
}

struct repo_page repo_page_of(const struct forge_config *config, const char *repo)
{
	scoped(forge_config) complete = { 0 };
	scoped(error) ignored = { 0 };

	forge_config_copy(&complete, config);
	if (config->kind == FORGE_NONE || forge_config_complete(&complete, repo, &ignored) < 0)
		return (struct repo_page){ 0 };

	/* The repository's URL comes first, since `api` may be an address that only the host has.
	 */
	owned(char) site = site_of_repo(&complete, repo);

	if (!site)
		site = site_of_api(&complete);
	return (struct repo_page){ config->kind,
				   site ? text_format("%s/%s", site, complete.repository) : NULL };
}

void repo_page_release(struct repo_page *page)
{
	text_set(&page->url, NULL);
}

char *repo_page_pull(const struct repo_page *page, unsigned number)
{
	if (!page->url || !number)
		return NULL;
	return text_format("%s/%s/%u", page->url, paths[page->kind].pull, number);
}

char *repo_page_commits(const struct repo_page *page)
{
	return page->url ? text_format("%s/commit/", page->url) : NULL;
}

static void add_path(struct buffer *url, const char *path)
{
	scoped(strings) segments = { 0 };

	strings_split(&segments, path, "/");
	list_each (segment, &segments) {
		owned(char) escaped = text_url_escape(*segment);

		buffer_printf(url, "/%s", escaped);
	}
}

static char *file_url(const struct repo_page *page, const char *view, const char *revision,
		      const char *path)
{
	scoped(buffer) url = { 0 };

	if (!page->url || !revision || !path)
		return NULL;
	buffer_printf(&url, "%s/%s", page->url, view);
	add_path(&url, revision);
	add_path(&url, path);
	return buffer_take(&url);
}

char *repo_page_file_at_commit(const struct repo_page *page, const char *commit, const char *path)
{
	return file_url(page, paths[page->kind].file_at_commit, commit, path);
}

char *repo_page_file_on_branch(const struct repo_page *page, const char *branch, const char *path)
{
	return file_url(page, paths[page->kind].file_on_branch, branch, path);
}
