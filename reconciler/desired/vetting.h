/*
 * Checks the releases that a reader has made of a pull request or a request.
 *
 * The reader has already cut them down to what the main branch allows. But it parses what others
 * wrote, and so may have been subverted: the reconciler checks the result before it trusts it.
 */
#pragma once

#include "model/desired.h"
#include "model/pull.h"
#include "model/request.h"
#include "spec/host/config.h"

/* Both fail with FAULT_TRANSIENT if a release has another's origin or name, or more than it may. */
int vet_previews(const struct map *previews, const struct pull *pull, const struct desired *main,
		 const struct config *config, struct error *err);
int vet_requested(const struct map *releases, const struct stack_request *request,
		  const struct desired *main, const struct config *config, struct error *err);
