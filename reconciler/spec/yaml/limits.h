/* How large a spec may be. Each is far above real use; docs/limits.md lists them. */
#pragma once

enum {
	LIMIT_FILE_BYTES = 1 << 20,
	LIMIT_DEPTH = 32,
	/* Of a file, counting what an alias stands for each time that it is used. */
	LIMIT_NODES = 100000,
	LIMIT_TEXT_BYTES = 4 << 20,
	LIMIT_KEYS = 5000, /* of one mapping; also the anchors of a document */
	LIMIT_DOCUMENTS = 1000,
	LIMIT_PROBLEMS = 100, /* reported for one file */

	/* Of one stack, counting what it inherits, and its `env` once for each service. */
	LIMIT_STACK_NODES = 200000,
	LIMIT_STACK_TEXT_BYTES = 8 << 20,
	/* Of all stacks of a commit, a pull request or a request, counting each child and slice. */
	LIMIT_TOTAL_NODES = 500000,
	LIMIT_TOTAL_TEXT_BYTES = 16 << 20,
	/* Of all spec files of a commit, as written. Reading stops here. */
	LIMIT_READ_NODES = 1000000,
	LIMIT_READ_TEXT_BYTES = 32 << 20,
	LIMIT_TOTAL_PROBLEMS = 2000, /* reported for one commit */

	LIMIT_NAME_LENGTH = 40,
	LIMIT_EXTENDS_DEPTH = 10, /* the documents that one stack inherits from */
	LIMIT_SERVICES = 200,	  /* also the checks of `verify` */
	LIMIT_REPLICAS = 100,
	LIMIT_SLICES = 100,
	LIMIT_MOUNTS = 50, /* of a service */
	LIMIT_PORTS = 20,  /* of a service, besides its `port` */
	LIMIT_LINKS = 50,
	LIMIT_DOMAINS = 50, /* of a stack */
	LIMIT_REPOS = 1000,
	LIMIT_SECRETS = 200,
	LIMIT_SECRET_NAME_LENGTH = 128,
	LIMIT_STATE_DIRECTORIES = 200,
	LIMIT_STACKS = 100000, /* as a `max` */
	LIMIT_TTL_S = 365 * 24 * 3600,
	/* The kernel takes no argument or variable of 128 KiB. */
	LIMIT_ARGUMENT_BYTES = 120 << 10,
};
