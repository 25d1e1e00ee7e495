/* Near names for servers whose own a client refuses. */
#pragma once

#include "core/adapter/client.h"

/* Given its format and servers, a zeroed one serves one file. */
struct naming {
    const struct format *format;
    const server_list *servers;
    struct table taken; /* name -> the next number to try after it */
};

/* The name itself if the client takes it; else one that no other server has or gets. */
struct text naming_choose(struct naming *naming, struct text name);
