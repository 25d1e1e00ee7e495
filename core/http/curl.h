/*
 * libcurl, loaded only when a remote server is reached. Linking it would add some thirty libraries
 * to every start, a local `exec` and the daemon included.
 */
#pragma once

#include <curl/curl.h>

#include "core/base/fault.h"

// clang-format off
#define EACH_CURL_FUNCTION(row) \
    row(easy_cleanup) row(easy_getinfo) row(easy_header) row(easy_init) row(easy_perform) \
    row(easy_setopt) row(easy_strerror) row(multi_add_handle) row(multi_cleanup) \
    row(multi_info_read) row(multi_init) row(multi_perform) row(multi_poll) \
    row(multi_remove_handle) row(multi_setopt) row(slist_append) row(slist_free_all)
// clang-format on

#define DECLARE_CURL_FUNCTION(name) __typeof__(curl_##name) *(name);
struct curl {
    EACH_CURL_FUNCTION(DECLARE_CURL_FUNCTION)
};

/* curl_easy_init() is libcurl.easy_init(), and so on, once libcurl_load() has succeeded. */
extern struct curl libcurl;

/* The fault has no cause if it is loaded. */
struct fault libcurl_load(void);
