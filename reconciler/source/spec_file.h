/*
 * One spec file, read as far as that is possible without looking at any other.
 * It depends on its path and contents alone, so it can be cached.
 */
#pragma once

#include "base/buffer.h"
#include "source/resolution.h"
#include "spec/stack/size.h"
#include "spec/stack/stack.h"
#include "spec/yaml/yaml_node.h"

struct spec_file {
	unsigned references;
	char *path;
	size_t bytes;
	bool oversized; /* it stands in for a file whose stacks are too large */
	struct {
		struct spec_document {
			struct yaml_node *root;
			struct stack *stack;	/* from document_declare() */
			struct stack_size size; /* as written, without what it inherits */
			bool valid;
			struct resolution resolution; /* the latest, kept for the next read */
		} * items;
		size_t count;
	} documents;
	struct problems problems;
	struct problems warnings; /* about its YAML; see warnings.h for all */
};

struct spec_file *spec_file_parse(const char *path, const struct buffer *contents);

enum spec_refusal { SPEC_IS_LINK, SPEC_IS_SUBMODULE, SPEC_IS_SPECIAL, SPEC_IS_TOO_LARGE };

/* A file that is not read, with the problem that says why. */
struct spec_file *spec_file_refused(const char *path, enum spec_refusal reason);
/* The same for a file that size_limits_apply() refuses. */
struct spec_file *spec_file_oversized(const char *path, const struct problems *problems);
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

/* Whether a path ends in .yaml or .yml, in any case. */
bool spec_path_is_yaml(const char *path);
