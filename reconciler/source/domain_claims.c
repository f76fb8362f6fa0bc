#include "source/domain_claims.h"

#include "base/text.h"
#include "source/incumbents.h"
#include "source/spec_file.h"
#include "spec/stack/domains.h"

/* Where a stack is declared. Either pointer may be NULL for a stack that is invalid. */
struct place {
	const struct spec_file *file;
	const struct spec_document *document;
};

/* The stacks that want one domain. */
struct claims {
	struct place *items;
	size_t count;
};

struct arbiter {
	const struct map *files;
	const struct pairs *incumbents;
	struct desired *desired;
	struct map wanted; /* domain -> struct claims */
};

static void claims_free(struct claims *claims)
{
	free(claims->items);
	free(claims);
}

static const struct spec_document *find_document(const struct spec_file *file, const char *name)
{
	list_each (document, &file->documents)
		if (text_equal(document->stack->name, name))
			return document;
	return NULL;
}

static void add_claim(struct arbiter *arbiter, const char *domain, struct place place)
{
	struct claims *claims = map_get(&arbiter->wanted, domain);

	if (!claims) {
		claims = xalloc(sizeof(*claims));
		map_put(&arbiter->wanted, domain, claims);
	}
	*list_add(claims) = place;
}

static void add_claims(struct arbiter *arbiter, const struct release *release)
{
	list_each (service, &release->spec->services)
		list_each (domain, &service->domains) {
			const struct spec_file *file = map_get(arbiter->files, release->file);

			add_claim(arbiter, *domain,
				  (struct place){ file, find_document(file, release->spec->name) });
		}
}

static struct position position_of(struct place place, const char *domain)
{
	const struct spec_document *document = place.document;

	if (!document)
		return (struct position){ 1, 1 };

	const struct service *service = domain_service(document->stack, domain);

	return service ? domain_position(document->root, service, domain) : document->root->at;
}

/* `verdict` goes between the domain and the rival's place. */
static void refuse(struct arbiter *arbiter, const char *domain, struct place loser,
		   const char *verdict, struct place rival, const char *hint)
{
	struct position at = position_of(loser, domain);
	struct problem *problem = problems_add(&arbiter->desired->problems, loser.file->path,
					       at.line, at.column, "domain '%s' %s at %s:%u",
					       domain, verdict, rival.file->path,
					       position_of(rival, domain).line);

	problem->hint = text_copy(hint);
	problem->inherited = at.inherited;
	if (at.inherited.depth > 0)
		lineage_name_base(&loser.document->lineage, problem);
	release_free(map_remove(&arbiter->desired->releases, loser.document->stack->name));
}

static bool is_or_was(struct place claim, const char *name)
{
	const struct stack *stack = claim.document->stack;

	return name && (text_equal(stack->name, name) || text_equal(stack->renamed_from, name));
}

static const struct place *find_winner(const struct claims *claims, const char *owner)
{
	list_each (claim, claims)
		if (is_or_was(*claim, owner))
			return claim;
	return NULL;
}

static void decide_between(struct arbiter *arbiter, const char *domain, const struct claims *claims)
{
	const struct place *winner = find_winner(claims,
						 incumbent_of_domain(arbiter->incumbents, domain));

	list_each (claim, claims) {
		const struct place *other = &claims->items[claim == claims->items ? 1 : 0];

		if (claim != winner)
			refuse(arbiter, domain, *claim,
			       winner ? "is already taken" : "is also claimed",
			       winner ? *winner : *other,
			       "a domain leads to one stack; to move it, change both in one commit");
	}
}

/* Where a stack without a release is declared, or may be. It has no file if the stack is gone. */
static struct place find_invalid(const struct arbiter *arbiter, const char *name)
{
	const char *path = incumbent_file(arbiter->incumbents, name);
	const struct spec_file *former = path ? map_get(arbiter->files, path) : NULL;

	list_each (entry, arbiter->files)
		if (find_document(entry->value, name))
			return (struct place){ entry->value, find_document(entry->value, name) };
	return (struct place){ former && former->problems.count > 0 ? former : NULL };
}

/* Refuses a claim to a domain with which an invalid stack may still run. Returns whether it did. */
static bool protect_invalid_owner(struct arbiter *arbiter, const char *domain, struct place claim)
{
	const char *owner = incumbent_of_domain(arbiter->incumbents, domain);
	const struct map *releases = &arbiter->desired->releases;

	if (!owner || is_or_was(claim, owner) || map_get(releases, owner) ||
	    !map_get(releases, claim.document->stack->name))
		return false;

	const struct place rival = find_invalid(arbiter, owner);
	owned(char) verdict = text_format("belongs to the invalid stack '%s'", owner);

	if (rival.file)
		refuse(arbiter, domain, claim, verdict, rival,
		       "that stack keeps its domains until its spec is valid again");
	return rival.file;
}

void domain_claims_decide(const struct map *files, const struct pairs *incumbents,
			  struct desired *desired)
{
	struct arbiter arbiter = { files, incumbents, desired };

	list_each (entry, &desired->releases)
		add_claims(&arbiter, entry->value);
	list_each (entry, &arbiter.wanted)
		if (((const struct claims *)entry->value)->count > 1)
			decide_between(&arbiter, entry->key, entry->value);
	/* A stack that has been refused is invalid too, and keeps what it meant to give up. */
	for (bool refused = true; refused;) {
		refused = false;
		list_each (entry, &arbiter.wanted)
			list_each (claim, (const struct claims *)entry->value)
				refused |= protect_invalid_owner(&arbiter, entry->key, *claim);
	}
	map_release_with(&arbiter.wanted, claims_free);
}
