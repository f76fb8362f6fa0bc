#include "node/turn/merge_tree.h"

#include "git/commit.h"
#include "model/layout.h"

int merge_tree_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned(char) path = layout_path(json_get_text(arguments, "data_dir"), LAYOUT_REPOSITORY);
	owned(repo) repo = NULL;
	owned(char) tree = NULL;

	if (repo_open_own(path, &repo, err) < 0 ||
	    commit_write_merged_tree(repo, json_get_text(arguments, "ours"),
				     json_get_text(arguments, "theirs"), &tree, err) < 0)
		return -1;
	*result = json_pack("{ss}", "tree", tree);
	return 0;
}
