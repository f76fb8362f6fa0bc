/*
 * One spec file, read as far as that is possible without looking at any other.
 * It depends on its path and contents alone, so it can be cached.
 */
#pragma once

#include "base/buffer.h"
#include "source/lineage.h"
#include "source/resolution.h"
#include "spec/stack/layer.h"
#include "spec/stack/size.h"
#include "spec/stack/stack.h"
#include "spec/yaml/yaml_node.h"

struct spec_file {
	unsigned references;
	char *path;
	char *digest; /* of its path and contents; NULL unless it was parsed */
	size_t bytes;
	bool oversized; /* it stands in for a file whose stacks are too large */
	struct {
		struct spec_document {
			struct yaml_node *root;
			struct stack *stack;	/* from document_declare() */
			struct stack_size size; /* without what a child inherits */
			struct lineage lineage;
			bool valid;
			bool extends;		      /* it was written with that key */
			struct resolution resolution; /* the latest, kept for the next read */
		} * items;
		size_t count;
	} documents;
	/* The documents that need other files. After extends_apply(), no file has any. */
	struct {
		struct layer *items;
		size_t count;
	} layers;
	struct {
		char *inputs;
		struct spec_file *file;
	} expansion; /* what extends_apply() last replaced it with, kept for the next read */
	struct problems problems; /* some may lie in a file that it extends */
	struct problems warnings; /* about its YAML; see warnings.h for all */
};

struct spec_file *spec_file_parse(const char *path, const struct buffer *contents);

enum spec_refusal { SPEC_IS_LINK, SPEC_IS_SUBMODULE, SPEC_IS_SPECIAL, SPEC_IS_TOO_LARGE };

/* A file that is not read, with the problem that says why. */
struct spec_file *spec_file_refused(const char *path, enum spec_refusal reason);
/* The same for a file that size_limits_apply() refuses. */
struct spec_file *spec_file_oversized(const char *path, const struct problems *problems);
/* A copy with the whole documents, the problems and the warnings of the file. */
struct spec_file *spec_file_without_layers(const struct spec_file *file);
struct spec_file *spec_file_ref(struct spec_file *file);
/* Drops one reference. Takes NULL. */
void spec_file_free(struct spec_file *file);

/* The valid stack that the file (or NULL) declares under the name, or NULL. */
struct stack *spec_file_find(const struct spec_file *file, const char *name);

/* The spec files of one commit. */
struct spec_files {
	struct map by_path; /* of struct spec_file, with a reference to each */
};

/* The same in any of them. `count` is of the documents that claim the name, valid or not. */
struct stack *spec_files_find(const struct spec_files *files, const char *name, size_t *count);
void spec_files_release(struct spec_files *files);

/* The name of a document that gives itself none, for the caller to free. */
char *spec_default_name(const char *path);
/* Whether a path ends in .yaml or .yml, in any case. */
bool spec_path_is_yaml(const char *path);
