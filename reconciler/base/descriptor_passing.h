/* Passes an open descriptor, with one byte and nothing else, over a Unix socket. */
#pragma once

/* Returns -1 with errno set. */
int descriptor_send(int socket, int fd);
/* Does not wait. Returns the descriptor, or -1 if none has come. */
int descriptor_receive(int socket);
