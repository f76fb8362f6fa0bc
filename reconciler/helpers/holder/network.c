#include "helpers/holder/network.h"

#include <arpa/inet.h>
#include <linux/ipv6.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"

/*
 * getaddrinfo() with AI_ADDRCONFIG finds no address of a family unless the machine has one besides
 * 127.0.0.1 or ::1. So the loopback interface gets a second address in each.
 */
#define SECOND_IPV4 "127.0.0.2"
#define SECOND_IPV6 "fe80::1"

static int add_ipv4(void)
{
	owned_fd handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { .sin_family = AF_INET };
	struct ifreq request = { .ifr_name = "lo:1" };

	inet_pton(AF_INET, SECOND_IPV4, &address.sin_addr);
	memcpy(&request.ifr_addr, &address, sizeof(address));
	return handle < 0 ? -1 : ioctl(handle, SIOCSIFADDR, &request);
}

/* A failure is ignored, since a machine may have no IPv6. */
static void add_ipv6(void)
{
	owned_fd handle = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct in6_ifreq request = { .ifr6_prefixlen = 128,
				     .ifr6_ifindex = (int)if_nametoindex("lo") };

	inet_pton(AF_INET6, SECOND_IPV6, &request.ifr6_addr);
	ioctl(handle, SIOCSIFADDR, &request);
}

int network_set_up(struct error *err)
{
	struct stat own, managers;

	/* Where systemd cannot make a network namespace, it runs the unit without one. */
	if (stat("/proc/self/ns/net", &own) < 0 || stat("/proc/1/ns/net", &managers) < 0 ||
	    own.st_ino == managers.st_ino)
		return error_set(err, FAULT_DENIED, "refusing to run without a network of its own");
	if (add_ipv4() < 0)
		return error_errno(err, "cannot add an address to its network");
	add_ipv6();
	return 0;
}

int network_open_low_ports(struct error *err)
{
	return file_write_in_place("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0", err);
}
