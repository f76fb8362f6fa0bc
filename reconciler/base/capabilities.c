#include "base/capabilities.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KEPT_BITS = 32 };

/* The bounding set limits what a program can get when it is executed. */
static int drop_from_bounding_set(uint32_t kept)
{
	for (unsigned long number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
		if (!(number < KEPT_BITS && (kept >> number & 1)) &&
		    prctl(PR_CAPBSET_DROP, number) < 0)
			return -1;
	return 0;
}

int capabilities_drop(uid_t id, uint32_t kept)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	/* An empty inheritable set empties the ambient set too. */
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
		{ .effective = kept, .permitted = kept },
	};

	if (drop_from_bounding_set(kept) < 0 || setgroups(0, NULL) < 0 ||
	    setresgid(id, id, id) < 0 || setresuid(id, id, id) < 0 ||
	    syscall(SYS_capset, &header, sets) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	/* This comes last, since a change of ids resets it. */
	return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}
