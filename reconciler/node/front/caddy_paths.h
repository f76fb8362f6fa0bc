/* Caddy's unit and files, as node/units/stacks/paddock_front.service has them. */
#pragma once

#include "model/layout.h"
#include "node/systemd/paths.h"

#define CADDY_PROGRAM "/usr/bin/caddy"
#define CADDY_UNIT "paddock_front.service"
#define CADDY_LOG_IDENTIFIER "paddock-front"

/* Below the data directory: certificates and their keys. Root reads nothing in it. */
#define CADDY_STORAGE LAYOUT_FRONT "/caddy"

/* The rest are as the manager sees them. The directory exists only while there is a front. */
#define CADDY_DIRECTORY HOST_RUN_DIRECTORY "/front"
#define CADDY_CONFIG CADDY_DIRECTORY "/caddy.json"
#define CADDY_ACME_CA CADDY_DIRECTORY "/acme-ca.pem"
/* A digest of the settings that Caddy was started with. */
#define CADDY_STAMP CADDY_DIRECTORY "/stamp"
#define CADDY_DATA_LINK CADDY_DIRECTORY "/data"
#define CADDY_STORAGE_LINK CADDY_DIRECTORY "/storage"
/* Where the unit mounts what those two links lead to. The first is its working directory. */
#define CADDY_DATA_MOUNT CADDY_DIRECTORY "/work"
#define CADDY_STORAGE_MOUNT CADDY_DIRECTORY "/home"
