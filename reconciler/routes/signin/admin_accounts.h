/*
 * Which account each login of the host's `console.admins` stands for. A login can pass to someone
 * else, and an account's id cannot. So a login is bound to the first account that signs in with it,
 * for as long as the host's file lists it.
 */
#pragma once

#include "model/codec.h"

struct admin_account {
	char *login;
	int64_t user_id;
};

struct admin_accounts {
	char *path;
	const struct strings *listed;
	bool is_unreadable;
	struct {
		struct admin_account *items;
		size_t count;
	} bound;
};

/*
 * Forgets the logins that are not in `listed`, which must outlive it. If the file cannot be read,
 * that is logged, and no account is an admin.
 */
void admin_accounts_open(struct admin_accounts *admins, const char *path,
			 const struct strings *listed);
void admin_accounts_release(struct admin_accounts *admins);

/* Binds the login to the account, if it is listed and not bound yet. Fails as transient. */
int admin_accounts_bind(struct admin_accounts *admins, const char *login, int64_t user_id,
			struct error *err);
/* Whether the login is listed, and bound to no other account. */
bool admin_accounts_admit(const struct admin_accounts *admins, const char *login, int64_t user_id);
