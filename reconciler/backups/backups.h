/*
 * Runs the backups that are due or asked for, and the restores from them. They take turns, since
 * restic locks the whole repository while it removes old backups.
 */
#pragma once

#include "backups/job.h"

struct backups *backups_new(const struct backup_parts *parts);
/* Ends the job under way as interrupted. Free the scheduler first. */
void backups_free(struct backups *backups);
/* Call it after scheduler_pass(). */
void backups_pass(struct backups *backups);

void backups_add(struct backups *backups, const struct backup_request *request);
