/* A Compose project: its files merged into one tree, and the variables of its `.env`. */
#pragma once

#include "compose/dotenv.h"
#include "compose/inputs.h"

struct project {
	const struct compose_query *query;
	struct inputs inputs;
	struct yaml_node *root; /* with override files, `include` and `extends` resolved */
	struct dotenv variables;
	struct map env_files;  /* absolute path -> struct dotenv, once it has been read */
	struct problems notes; /* about `include`, and lines of the environment files */
};

/* `contents` are those of the query's first file. */
int project_load(struct project *project, const struct buffer *contents, struct error *err);
/* Reads an environment file, or gives it again. The project keeps it. */
int project_env_file(struct project *project, const char *path, const struct dotenv **out,
		     struct error *err);
void project_release(struct project *project);
