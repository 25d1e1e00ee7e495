/* What a project file would do, for a person who is about to trust it. Nothing is resolved. */
#pragma once

#include "core/servers/servers.h"

struct text review_servers(const server_list *servers);
