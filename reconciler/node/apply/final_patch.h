/*
 * Takes the last patch of a requested stack, for its transcript.
 *
 * That happens after the stack has been stopped, so it delays no stop, and no process of the stack
 * can still change a file. Git gets a sandbox of its own, with the stack's user, files and caps,
 * but with no secret and no way out. The patch is masked and stored before any file is deleted,
 * and the ledger picks it up when the removal ends.
 */
#pragma once

#include "node/prepare/work.h"

/*
 * If there is no patch to be had, it stores the reason. It fails only if it cannot remove the
 * sandbox again. After a crash it keeps the patch that is there, since files may be gone by then.
 * After three crashes it gives the patch up, so that the removal can go on.
 */
int final_patch_take(struct work *work, struct error *err);
