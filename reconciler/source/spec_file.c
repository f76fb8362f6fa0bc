#include "source/spec_file.h"

#include <string.h>
#include <strings.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "spec/stack/document.h"
#include "spec/yaml/limits.h"
#include "spec/yaml/parser.h"

static struct spec_file *spec_file_new(const char *path)
{
	struct spec_file *file = xalloc(sizeof(*file));

	file->references = 1;
	file->path = text_copy(path);
	return file;
}

static void add_document(struct spec_file *file, const struct tree *tree, const char *default_name,
			 struct report *report)
{
	struct spec_document *document = list_add(&file->documents);
	size_t problems = report->count;

	document->root = layer_body(tree->root);
	document->stack = document_declare(document->root, default_name, report);
	document->size = stack_size_of_document(document->root);
	document->valid = !tree->flawed && report->count == problems && document->stack->name;
}

static void add_layer(struct spec_file *file, const struct tree *tree, const char *default_name,
		      struct report *report)
{
	struct layer *layer = list_add(&file->layers);

	layer_read(layer, tree->root, default_name, report);
	layer->valid = layer->valid && !tree->flawed && layer->name;
}

struct spec_file *spec_file_parse(const char *path, const struct buffer *contents)
{
	struct spec_file *file = spec_file_new(path);
	struct report report = { .file = path,
				 .problems = &file->problems,
				 .warnings = &file->warnings };
	owned(char) default_name = spec_default_name(path);
	owned(char) of_contents = digest_bytes(buffer_text(contents), contents->size);
	owned(char) identity = text_format("%s %s", of_contents, path);
	scoped(trees) trees = { 0 };

	file->digest = digest_text(identity);
	file->bytes = contents->size;
	trees_parse(buffer_text(contents), contents->size, &trees, &report);
	list_each (tree, &trees)
		if (document_is_layer(tree->root))
			add_layer(file, tree, default_name, &report);
		else
			add_document(file, tree, default_name, &report);
	return file;
}

struct spec_file *spec_file_without_layers(const struct spec_file *file)
{
	struct spec_file *copy = spec_file_new(file->path);

	list_each (document, &file->documents)
		*list_add(&copy->documents) = (struct spec_document){
			.root = yaml_node_ref(document->root),
			.stack = stack_ref(document->stack),
			.size = document->size,
			.valid = document->valid,
		};
	problems_extend(&copy->problems, &file->problems);
	problems_extend(&copy->warnings, &file->warnings);
	return copy;
}

struct spec_file *spec_file_refused(const char *path, enum spec_refusal reason)
{
	static const char *const reasons[] = {
		[SPEC_IS_LINK] = "a spec file cannot be a symbolic link",
		[SPEC_IS_SUBMODULE] = "specs cannot be in a submodule",
		[SPEC_IS_SPECIAL] = "a spec file must be a regular file",
	};
	struct spec_file *file = spec_file_new(path);

	if (reason == SPEC_IS_TOO_LARGE)
		problems_add(&file->problems, path, 1, 1, "the file passes the limit of %d bytes",
			     LIMIT_FILE_BYTES);
	else
		problems_add(&file->problems, path, 1, 1, "%s", reasons[reason]);
	return file;
}

struct spec_file *spec_file_oversized(const char *path, const struct problems *problems)
{
	struct spec_file *file = spec_file_new(path);

	file->oversized = true;
	problems_extend(&file->problems, problems);
	return file;
}

struct spec_file *spec_file_ref(struct spec_file *file)
{
	file->references++;
	return file;
}

void spec_file_free(struct spec_file *file)
{
	if (!file || --file->references > 0)
		return;
	list_each (document, &file->documents) {
		yaml_node_free(document->root);
		stack_free(document->stack);
		lineage_release(&document->lineage);
		resolution_release(&document->resolution);
	}
	free(file->documents.items);
	list_each (layer, &file->layers)
		layer_release(layer);
	free(file->layers.items);
	free(file->expansion.inputs);
	spec_file_free(file->expansion.file);
	problems_release(&file->problems);
	problems_release(&file->warnings);
	free(file->digest);
	free(file->path);
	free(file);
}

struct stack *spec_file_find(const struct spec_file *file, const char *name)
{
	if (file)
		list_each (document, &file->documents)
			if (document->valid && text_equal(document->stack->name, name))
				return document->stack;
	return NULL;
}

struct stack *spec_files_find(const struct spec_files *files, const char *name, size_t *count)
{
	struct stack *found = NULL;

	*count = 0;
	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		list_each (document, &file->documents) {
			if (!text_equal(document->stack->name, name))
				continue;
			++*count;
			if (document->valid)
				found = document->stack;
		}
	}
	return found;
}

void spec_files_release(struct spec_files *files)
{
	map_release_with(&files->by_path, spec_file_free);
}

char *spec_default_name(const char *path)
{
	const char *name = path_name(path), *dot = strrchr(name, '.');

	return text_slice(name, dot ? (size_t)(dot - name) : strlen(name));
}

bool spec_path_is_yaml(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0);
}
