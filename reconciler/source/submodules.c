#include "source/submodules.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "git/repo_address.h"

/* In the host's file, a path may also be relative to the current directory. */
static char *address_on_host(const char *url)
{
	bool is_relative_path = *url != '/' && url[strcspn(url, ":/")] != ':';

	return is_relative_path ? path_absolute(url) : repo_address(url);
}

void submodules_list_addresses(const struct config *config, const char *main_url,
			       struct host_limits *limits)
{
	list_each (repo, &config->repos) {
		owned(char) address = address_on_host(repo->url);

		pairs_set(&limits->addresses, repo->name, address);
	}
	text_move(&limits->main_address, main_url ? address_on_host(main_url) : NULL);
}

int submodule_select_repo(const struct host_limits *limits, const struct submodule *submodule,
			  const char **repo, struct error *err)
{
	const char *base = submodule->superproject ?
				   pairs_get(&limits->addresses, submodule->superproject) :
				   limits->main_address;
	bool is_relative = repo_url_is_relative(submodule->url);

	*repo = NULL;
	if (is_relative && !base)
		return 0;

	owned(char) address = is_relative ? repo_address_from(base, submodule->url) :
					    repo_address(submodule->url);

	*repo = repo_address_find(&limits->addresses, address);
	if (*repo)
		return 0;

	/* A relative URL is shown as it is written: its author need not know the host's paths. */
	owned(char) shown = text_one_line(is_relative ? submodule->url : address);

	error_set(err, FAULT_INPUT, "the host's 'repos' does not list %s", shown);
	return error_hint(err, "add that repository to 'repos' in the host's file");
}
