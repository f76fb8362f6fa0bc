#include "git/exclusion.h"

#include "base/buffer.h"
#include "base/text.h"

const char *exclusion_below(const char *path, const char *directory)
{
	const char *rest = path ? text_after(path, directory) : NULL;

	return rest && *rest == '/' ? rest + 1 : NULL;
}

int exclusion_hash(struct repo *repo, const git_tree *tree, const char *left_out, git_oid *id,
		   bool *remains, struct error *err)
{
	scoped(buffer) object = { 0 };

	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		struct remainder remainder;

		if (exclusion_apply(repo, git_tree_entry_byindex(tree, i), left_out, &remainder,
				    err) < 0)
			return -1;
		if (!remainder.entry)
			continue;
		buffer_printf(&object, "%o %s", git_tree_entry_filemode_raw(remainder.entry),
			      git_tree_entry_name(remainder.entry));
		buffer_add(&object, "", 1);
		buffer_add(&object, remainder.id.id, sizeof(remainder.id.id));
	}
	*remains = object.size > 0;
	if (git_odb_hash(id, buffer_text(&object), object.size, GIT_OBJECT_TREE) < 0)
		return error_git(err, "cannot hash a tree");
	return 0;
}

int exclusion_apply(struct repo *repo, const git_tree_entry *entry, const char *left_out,
		    struct remainder *remainder, struct error *err)
{
	const char *name = git_tree_entry_name(entry);
	bool remains = !text_equal(name, left_out);
	owned(git_tree) below = NULL;

	*remainder = (struct remainder){ .id = *git_tree_entry_id(entry) };
	if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
		remainder->left_out = exclusion_below(left_out, name);
	/* A directory that holds only what is left out goes too, as it would in Git. */
	if (remainder->left_out &&
	    (tree_load(repo, git_tree_entry_id(entry), &below, err) < 0 ||
	     exclusion_hash(repo, below, remainder->left_out, &remainder->id, &remains, err) < 0))
		return -1;
	remainder->entry = remains ? entry : NULL;
	return 0;
}
