/* Imports `ports` and `expose`. A service gets one port, in the network that its stack shares. */
#pragma once

#include "compose/import.h"

void import_ports(struct compose_service *service);
