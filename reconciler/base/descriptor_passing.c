#include "base/descriptor_passing.h"

#include <string.h>
#include <sys/socket.h>

struct envelope {
	char byte;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr message;
};

static struct msghdr *prepare(struct envelope *envelope)
{
	*envelope = (struct envelope){ .data = { &envelope->byte, 1 },
				       .message = { .msg_iov = &envelope->data,
						    .msg_iovlen = 1,
						    .msg_control = envelope->control,
						    .msg_controllen = sizeof(envelope->control) } };
	return &envelope->message;
}

int descriptor_send(int socket, int fd)
{
	struct envelope envelope;
	struct msghdr *message = prepare(&envelope);
	struct cmsghdr *header = message->msg_control;

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(socket, message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int descriptor_receive(int socket)
{
	struct envelope envelope;
	struct msghdr *message = prepare(&envelope);
	int fd = -1;

	if (recvmsg(socket, message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) > 0 && CMSG_FIRSTHDR(message))
		memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(message)), sizeof(fd));
	return fd;
}
