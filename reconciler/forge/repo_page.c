#include "forge/repo_page.h"

#include "base/buffer.h"
#include "base/text.h"
#include "spec/host/repo_url.h"

static const struct {
	const char *pull, *file_at_commit, *file_on_branch;
} paths[] = {
	[FORGE_GITHUB] = { "pull", "blob", "blob" },
	[FORGE_GITEA] = { "pulls", "src/commit", "src/branch" },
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

/* Takes NULL for `site`, and for `main`. */
static struct repo_page find_page(const struct forge_config *config, const char *repo,
				  const char *site, const struct repo_page *main)
{
	scoped(forge_config) complete = { 0 };
	scoped(error) ignored = { 0 };

	forge_config_copy(&complete, config);
	if (config->kind == FORGE_NONE || forge_config_complete(&complete, repo, &ignored) < 0)
		return (struct repo_page){ 0 };
	if (main && text_equal(main->api, complete.api))
		site = main->site;

	struct repo_page page = { config->kind, .api = text_copy(complete.api) };

	/* The API comes last, since it may have an address that only the host can reach. */
	page.site = site ? text_copy(site) : site_of_repo(&complete, repo);
	if (!page.site)
		page.site = forge_config_site(&complete);
	page.url = text_format("%s/%s", page.site, complete.repository);
	return page;
}

struct repo_page repo_page_of_main(const struct config *config, const char *repo)
{
	return find_page(&config->forge, repo, config->console.oauth.url, NULL);
}

struct repo_page repo_page_of_other(const struct repo_page *main, const struct forge_config *config,
				    const char *repo)
{
	return find_page(config, repo, NULL, main);
}

void repo_page_release(struct repo_page *page)
{
	text_set(&page->url, NULL);
	text_set(&page->site, NULL);
	text_set(&page->api, NULL);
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
