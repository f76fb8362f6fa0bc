/* The keys `storage` and `backup` of the host's file. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

enum storage_choice { STORAGE_AUTO, STORAGE_FILES };

struct storage_config {
	enum storage_choice choice;
	int64_t pool_bytes; /* the size of the pool's file; 0 unless `pool` is given */
};

struct backup_config {
	char *repository; /* as restic takes it, so it may hold a password; NULL without backups */
	char *password_file;
	char *env_file;		     /* or NULL */
	struct backup_policy policy; /* for the host's own keys and records */
};

extern const struct type type_storage_config; /* struct storage_config */
extern const struct type type_backup_config;  /* struct backup_config */
