/*
 * The structs that hold a stack as its spec describes it, and the questions that need nothing but
 * those structs. stack.h has the functions that make, share and store one.
 */
#pragma once

#include <stdint.h>

#include "base/map.h"
#include "base/strings.h"
#include "spec/fields/command.h"
#include "spec/stack/capacity.h"

enum service_type {
	SERVICE_WORKER,
	SERVICE_WEB,
	SERVICE_STORE,
	SERVICE_JOB,
	SERVICE_CRON,
	SERVICE_STATIC,
};

/* A directory of the main repository, or of one of the host's `repos`. */
struct source {
	char *path; /* "." for all of it; NULL if there is no source */
	char *repo; /* NULL for the main repository, at the commit that has the spec */
	char *ref;  /* with `repo`: a branch, a tag or a commit */
};

struct publish {
	bool on;
	unsigned port; /* the host port that the spec picked, or 0 */
	bool is_own;   /* of a further port: it has the key, and so does not follow its service */
};

struct ready {
	char *http;
	struct command command;
};

/* Instances that overlap listen from here up, above the ports that the kernel gives to clients. */
enum { FIRST_OWN_PORT = 61000 };

enum deploy_mode { DEPLOY_RESTART, DEPLOY_OVERLAP };

struct health {
	bool on;
	struct ready check; /* empty if it repeats the service's `ready` */
	int64_t interval_s;
	unsigned failures;
};

/* A value of true or false, which may also be left out. */
enum maybe { MAYBE_ABSENT, MAYBE_FALSE, MAYBE_TRUE };

/* As written. spec/stack/stop.h fills in the defaults. */
struct stop {
	char *signal; /* such as "SIGINT", or NULL */
	int64_t timeout_s;
	enum maybe all;
};

enum secret_kind {
	SECRET_GENERATE,
	SECRET_STATE,
	SECRET_JWT,
	SECRET_HOST,
	SECRET_OPTIONAL, /* as SECRET_HOST, but its file may be absent or empty */
	SECRET_AGE,	 /* its value is in the spec, encrypted for the host */
	SECRET_REQUEST,	 /* its value came with the request; see secrets/request_secrets.h */
};

struct secrets {
	struct secret {
		char *name;
		enum secret_kind kind;
		char *ciphertext; /* only for SECRET_AGE */
	} * items;		  /* sorted by name */
	size_t count;
};

/* Which of the stack's secrets a service has in its environment. */
struct secret_choice {
	bool listed; /* otherwise it has them all */
	struct strings names;
};

struct build {
	struct command command; /* empty if there is no build */
	struct pairs env;	/* as written */
	struct strings egress;
	struct strings secrets; /* of the stack, by name */
	int64_t timeout_s;
};

/* How the image of a service is built from its source. */
struct dockerfile {
	char *file;	   /* a path in the source; NULL if the service has no Dockerfile */
	char *context;	   /* a directory of the source; NULL for all of it */
	char *target;	   /* the stage to stop at, or NULL */
	struct pairs args; /* as written */
	bool forbidden;	   /* the stack may not be root, which the build would be */
};

/* What a path in a service's image shows. */
struct mounts {
	struct mount {
		char *target;
		char *from; /* see mount_below() */
		bool read_only;
	} * items; /* sorted by target */
	size_t count;
};

/* The ports that a service listens on besides its `port`. */
struct extra_ports {
	struct extra_port {
		char *name;
		unsigned port;
		struct publish publish;
	} * items; /* sorted by name */
	size_t count;
};

/* The services of other stacks that a stack reaches. */
struct links {
	struct link {
		char *name;    /* the host name that it has inside the stack */
		char *to;      /* "STACK/SERVICE" */
		unsigned port; /* the port that it has inside the stack; 0 for the service's own */
	} * items;	       /* sorted by name */
	size_t count;
};

/* The URLs that a stack reaches with a secret that it cannot read; see spec/stack/gateways.h. */
struct gateways {
	struct gateway {
		char *name;
		char *url;
		char *header;	  /* in lower case */
		char *prefix;	  /* or NULL */
		char *secret;	  /* its name */
		char *ciphertext; /* its value, encrypted; NULL if that is a file on the host */
		unsigned max_requests; /* 0 is no limit */
	} * items;		       /* sorted by name */
	size_t count;
};

enum restart_policy { RESTART_ALWAYS, RESTART_ON_FAILURE };

struct service {
	char *name;
	enum service_type type;
	struct command command, init;
	bool expand;   /* ${NAME} is replaced in the lists of `command` and `entrypoint` */
	unsigned port; /* or 0 */
	struct publish publish;
	struct extra_ports ports;
	struct strings aliases; /* its other host names inside the stack */
	struct strings allow;	/* the stacks that may link to it */
	struct strings domains; /* its own host names at the front, in lower case; sorted */
	enum restart_policy restart;
	struct ready ready;
	struct health health;
	struct stop stop;
	enum deploy_mode deploy; /* as written; see service_overlaps() */
	struct secret_choice secrets;
	struct strings after;
	struct pairs env;     /* its own, as written; see service_environment() */
	struct source source; /* its own, as written; see service_source() */
	struct build build;   /* its own; see service_build() */
	char *workdir;	      /* or NULL; a relative one is below /src */
	unsigned replicas;
	char *schedule; /* five cron fields */
	char *timezone; /* of the schedule; NULL is UTC */
	char *fallback; /* the file that a static service has for unknown paths, or NULL */
	int64_t timeout_s;
	struct capacity capacity; /* of each replica; never disk */
	bool root;		  /* `user: root`, in the stack's user namespace */

	char *image; /* a reference, as written, or NULL */
	struct dockerfile dockerfile;
	struct command entrypoint;
	struct mounts mounts;
};

struct check {
	char *name;
	struct command command;
};

/* What of a parent's /state its children start from. */
struct state_choice {
	bool all;
	struct strings directories; /* otherwise these, sorted; each is a path below /state */
};

/* Whom the front lets in. See spec/stack/audience.h for what an absent `access` means. */
enum audience { AUDIENCE_ABSENT, AUDIENCE_TEAM, AUDIENCE_PUBLIC };

/* What a stack allows its children. */
struct children {
	bool allowed;
	unsigned max;
	int64_t max_ttl_s;
	struct state_choice state;
	struct command on_clone;
	struct capacity capacity; /* shared by all of them */
	struct strings egress, secrets, links, repos;
	struct gateways gateways;
	struct pairs github;
	bool root;		    /* any of their services and commands may be root */
	bool propose;		    /* each may push its checkout's commits, for a pull request */
	enum audience access;	    /* only AUDIENCE_PUBLIC lets any of them be public */
	struct yaml_node *defaults; /* as written, or NULL */
};

struct checkpoint_policy {
	bool before_update;
	unsigned keep; /* how many of those that Paddock takes by itself; 0 is the default */
};

struct backup_policy {
	char *schedule; /* five cron fields, or NULL */
	unsigned keep;	/* 0 keeps them all */
};

struct stack {
	unsigned references;
	char *digest;	  /* of stack_to_json(): equal for specs that mean the same */
	unsigned version; /* of the format */
	char *name;
	struct source source;
	struct build build;
	struct pairs env;
	struct {
		struct service *items; /* sorted by name */
		size_t count;
	} services;
	struct {
		struct check *items; /* sorted by name */
		size_t count;
	} verify;

	char *parent;	 /* or NULL */
	int64_t ttl_s;	 /* 0 for a lasting stack; a child always has one */
	int64_t sleep_s; /* how long it is idle before it sleeps; 0 is never */
	unsigned slices; /* or 0 */
	struct secrets secrets;
	struct links links;
	struct gateways gateways;
	struct capacity capacity;
	struct strings egress; /* "host:port", where the host may be "*" or start with "*." */
	struct children children;
	struct pairs github; /* permission -> "read" or "write" */
	bool control;
	enum audience access; /* as written */
	struct strings etc;   /* directories of the host's /etc, by name; sorted */
	char *renamed_from;   /* or NULL */
	struct checkpoint_policy checkpoints;
	struct backup_policy backup;
};

/* It has no parent and no `ttl`. */
bool stack_is_lasting(const struct stack *stack);
const struct service *stack_service(const struct stack *stack, const char *name);
bool stack_uses_image(const struct stack *stack, const char *reference);
/* Adds the names that a declaration stands for: its own, or one for each slice. */
void stack_names(const struct stack *declared, struct strings *into);
const struct secret *stack_secret(const struct stack *stack, const char *name);
/* Adds the names of the services that have `user: root`. */
void stack_root_services(const struct stack *stack, struct strings *into);
/*
 * Gives a stack without services one for each name, with `user: root` and nothing else. It is for
 * a stack that only stands for a parent's bounds. Sorts the names.
 */
void stack_stub_root_services(struct stack *stub, struct strings *names);

/* Its value comes from outside the stack, so a child has it only if its parent allows that. */
bool secret_is_granted(const struct secret *secret);

const char *service_type_name(enum service_type type);
/* It runs until it is stopped, unlike a job or a cron service. */
bool service_keeps_running(const struct service *service);
/* An update starts its new instances beside the old, so each listens on a port of its own. */
bool service_overlaps(const struct service *service);
/* Some connections reach it through a forwarder. */
bool service_is_forwarded(const struct service *service);
/* Whether the secret is in its environment. NULL, for a command of the stack itself, has all. */
bool service_has_secret(const struct service *service, const char *name);
/* Whether the stack, which may be NULL, has a service of that name with `user: root`. */
bool service_is_root(const struct stack *stack, const char *name);
/* It runs in an image, whether that is pulled or built. */
bool service_has_image(const struct service *service);
/* What the service (NULL: the stack itself) sees at /src, or NULL. */
const struct source *service_source(const struct stack *stack, const struct service *service);
/* Adds the stack's `env` under the service's (NULL for none), as written: see env_expand(). */
void service_environment(const struct stack *stack, const struct service *service,
			 struct pairs *into);

/* Indexed by enum service_type, and ended by NULL. */
extern const char *const service_type_names[];
