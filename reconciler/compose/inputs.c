#include "compose/inputs.h"

#include <string.h>

#include "base/text.h"
#include "compose/merge.h"
#include "spec/stack/image.h"
#include "spec/yaml/parser.h"

unsigned inputs_add(struct inputs *inputs, const char *name, const char *directory,
		    const struct buffer *contents)
{
	unsigned before = inputs->lines;

	*list_add(inputs) = (struct input){ text_copy(name), text_copy(directory), before };
	/* No file has more lines than this, whatever ends them. */
	inputs->lines += (unsigned)contents->size + 2;
	return before;
}

static struct position moved(struct position at, unsigned lines)
{
	return (struct position){ at.line + lines, at.column };
}

static struct yaml_node *copy_moved(const struct yaml_node *node, unsigned lines)
{
	struct yaml_node *copy = yaml_node_new(node->kind, moved(node->at, lines));

	copy->plain = node->plain;
	copy->tag = node->tag;
	copy->text = text_copy(node->text);
	list_each (item, &node->list)
		*list_add(&copy->list) = copy_moved(*item, lines);
	list_each (entry, &node->members) {
		const struct member *member = entry->value;
		owned(yaml_node) value = copy_moved(member->value, lines);

		yaml_node_put(copy, entry->key, moved(member->at, lines), value);
	}
	return copy;
}

int inputs_add_yaml(struct inputs *inputs, const char *name, const char *directory,
		    const struct buffer *contents, struct yaml_node **root, struct error *err)
{
	scoped(problems) problems = { 0 };
	scoped(trees) trees = { 0 };
	struct report report = { name, &problems };
	unsigned before = inputs_add(inputs, name, directory, contents);

	trees_parse_tagged(buffer_text(contents), contents->size, merge_tags, &trees, &report);
	if (problems.count > 0)
		return problem_to_error(problems.items, err);
	*root = yaml_node_new(YAML_NODE_MAPPING, (struct position){ before + 1, 1 });
	list_each (tree, &trees) {
		owned(yaml_node) earlier = *root;
		owned(yaml_node) document = copy_moved(tree->root, before);

		*root = merge_nodes(earlier, document);
	}
	return 0;
}

const struct input *inputs_find(const struct inputs *inputs, unsigned line)
{
	const struct input *found = inputs->items;

	list_each (input, inputs)
		if (input->lines_before < line)
			found = input;
	return found;
}

char *inputs_resolve(const struct inputs *inputs, unsigned line, const char *path)
{
	const char *directory = inputs_find(inputs, line)->directory;
	owned(char) whole = text_format("%s/%s", *path == '/' ? "" : directory, path);
	scoped(strings) written = { 0 };
	owned(char) resolved = text_copy("");

	strings_split(&written, whole, "/");
	list_each (part, &written) {
		char *last = strrchr(resolved, '/');

		if (!text_equal(*part, "..") && !text_equal(*part, "."))
			text_move(&resolved, text_format("%s/%s", resolved, *part));
		else if (text_equal(*part, "..") && last)
			*last = '\0';
	}
	return *resolved ? take(resolved) : text_copy("/");
}

void inputs_release(struct inputs *inputs)
{
	list_each (input, inputs) {
		free(input->name);
		free(input->directory);
	}
	free(inputs->items);
}

const char *input_name(const struct compose_query *query, const char *path)
{
	const char *below = mount_below(path, query->top);

	return below && *below ? below : path;
}
