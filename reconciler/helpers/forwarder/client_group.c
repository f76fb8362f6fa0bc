#include "helpers/forwarder/client_group.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <string.h>

#include "base/file.h"

/* See sock_diag(7). */
struct question {
	struct nlmsghdr header;
	struct inet_diag_req_v2 socket;
};

struct answer {
	struct nlmsghdr header;
	struct inet_diag_msg socket;
	char attributes[1024];
};

static bool describe_client(int accepted, struct inet_diag_sockid *id)
{
	struct sockaddr_in own = { 0 }, client = { 0 };

	if (getsockname(accepted, &own, &(socklen_t){ sizeof(own) }) < 0 ||
	    getpeername(accepted, &client, &(socklen_t){ sizeof(client) }) < 0)
		return false;
	*id = (struct inet_diag_sockid){
		.idiag_sport = client.sin_port,
		.idiag_dport = own.sin_port,
		.idiag_src = { client.sin_addr.s_addr },
		.idiag_dst = { own.sin_addr.s_addr },
		.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	return true;
}

uint64_t client_group_of(int accepted)
{
	owned_fd kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct question question = {
		{ sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ .sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U },
	};
	struct answer answer = { 0 };
	uint64_t group = 0;

	if (kernel < 0 || !describe_client(accepted, &question.socket.id) ||
	    send(kernel, &question, sizeof(question), 0) < 0)
		return 0;

	ssize_t left = recv(kernel, &answer, sizeof(answer), MSG_DONTWAIT) -
		       (ssize_t)offsetof(struct answer, attributes);

	if (answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return 0;
	for (struct rtattr *at = (struct rtattr *)answer.attributes; RTA_OK(at, left);
	     at = RTA_NEXT(at, left))
		if (at->rta_type == INET_DIAG_CGROUP_ID && RTA_PAYLOAD(at) == sizeof(group))
			memcpy(&group, RTA_DATA(at), sizeof(group));
	return group;
}
