/*
 * A stack's traffic directory, which is in its sandbox's directory and out of the stack's reach.
 * Executors, launchers and forwarders work together through its files, so none of them needs the
 * reconciler:
 *
 *	SERVICE.route	which instances get the service's connections; see route.h
 *	UNIT		whether that unit's instance is ready for them; see instance_file.h
 *	activity	whether anyone is using the stack; see activity.h
 *	asleep		present while its services are stopped for lack of that
 */
#pragma once

#define TRAFFIC_DIRECTORY "traffic"
#define TRAFFIC_ROUTE_SUFFIX ".route"
#define TRAFFIC_ACTIVITY "activity"
#define TRAFFIC_ASLEEP "asleep"

/* Where a forwarder sees the directory. It has no use for the stack's own /state. */
#define TRAFFIC_MOUNT "/state"
/* The forwarder of a link sees the link's directory there instead, with this socket file in it. */
#define TRAFFIC_LINK_SOCKET "socket"
