/* Tells when the branches of a local repository may have moved. */
#pragma once

#include "git/remote.h"

struct remote_watch;

/* Fails for a repository that is not local, or not there. */
int remote_watch_new(const struct remote *remote, struct remote_watch **out, struct error *err);
/* Readable when remote_watch_changed() has something to look at. */
int remote_watch_fd(const struct remote_watch *watch);
/* Consumes the events. Audit branches do not count. */
bool remote_watch_changed(struct remote_watch *watch);
void remote_watch_free(struct remote_watch *watch);
DEFINE_OWNED(remote_watch)
