#include "routes/signin/admin_accounts.h"

#include <strings.h>

#include "base/log.h"
#include "base/text.h"

static const struct codec_field account_fields[] = {
	{ "login", &codec_text, offsetof(struct admin_account, login), CODEC_REQUIRED },
	{ "user_id", &codec_int64, offsetof(struct admin_account, user_id), CODEC_REQUIRED },
	{ 0 },
};

static const struct codec codec_account = { CODEC_STRUCT(admin_account, account_fields) };
static const struct codec codec_accounts = { CODEC_LIST(&codec_account) };

static const struct codec_field file_fields[] = {
	{ NULL, &codec_text, offsetof(struct admin_accounts, path) },
	{ "admins", &codec_accounts, offsetof(struct admin_accounts, bound) },
	{ 0 },
};

static const struct codec codec_file = { CODEC_STRUCT(admin_accounts, file_fields), .version = 1 };

static int save(const struct admin_accounts *admins, struct error *err)
{
	owned(json) json = codec_write(&codec_file, admins);

	return json_write(admins->path, json,
			  (struct file_options){ .mode = 0600, .durable = true }, err);
}

static bool is_listed(const struct admin_accounts *admins, const char *login)
{
	list_each (listed, admins->listed)
		if (strcasecmp(*listed, login) == 0)
			return true;
	return false;
}

static const struct admin_account *find(const struct admin_accounts *admins, const char *login)
{
	list_each (account, &admins->bound)
		if (strcasecmp(account->login, login) == 0)
			return account;
	return NULL;
}

static void forget_unlisted(struct admin_accounts *admins)
{
	size_t before = admins->bound.count, kept = 0;
	scoped(error) err = { 0 };

	list_each (account, &admins->bound)
		if (is_listed(admins, account->login))
			admins->bound.items[kept++] = *account;
		else
			free(account->login);
	admins->bound.count = kept;
	if (kept < before && save(admins, &err) < 0)
		log_error(&err);
}

void admin_accounts_open(struct admin_accounts *admins, const char *path,
			 const struct strings *listed)
{
	owned(json) json = NULL;
	scoped(error) err = { 0 };

	if (file_exists(path) &&
	    (json_read(path, &json, &err) < 0 || codec_read(&codec_file, json, admins, &err) < 0)) {
		log_warning("no login is an admin until '%s' is mended or removed: %s", path,
			    err.text);
		admin_accounts_release(admins);
		admins->is_unreadable = true;
	}
	admins->path = text_copy(path);
	admins->listed = listed;
	forget_unlisted(admins);
}

void admin_accounts_release(struct admin_accounts *admins)
{
	codec_release(&codec_file, admins);
}

int admin_accounts_bind(struct admin_accounts *admins, const char *login, int64_t user_id,
			struct error *err)
{
	const struct admin_account *bound = find(admins, login);

	if (bound && bound->user_id != user_id)
		log_warning(
			"'%s' is not made an admin, since another account had that login first; "
			"to change that, start the reconciler once without it in 'console.admins'",
			login);
	if (bound || admins->is_unreadable || !is_listed(admins, login))
		return 0;
	*list_add(&admins->bound) = (struct admin_account){ text_copy(login), user_id };
	if (save(admins, err) == 0)
		return 0;
	free(admins->bound.items[--admins->bound.count].login);
	err->kind = FAULT_TRANSIENT;
	return -1;
}

bool admin_accounts_admit(const struct admin_accounts *admins, const char *login, int64_t user_id)
{
	const struct admin_account *bound = find(admins, login);

	return !admins->is_unreadable && is_listed(admins, login) &&
	       (!bound || bound->user_id == user_id);
}
