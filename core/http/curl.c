#include "core/http/curl.h"

#include <dlfcn.h>
#include <stdbool.h>

struct curl libcurl;

static bool find_functions(void *library)
{
    bool is_whole = true;
#define FIND_CURL_FUNCTION(name)                                                                   \
    libcurl.name = __extension__(__typeof__(libcurl.name)) dlsym(library, "curl_" #name);          \
    is_whole &= libcurl.name != NULL;
    EACH_CURL_FUNCTION(FIND_CURL_FUNCTION)
    return is_whole;
}

struct fault libcurl_load(void)
{
    static void *library;
    if (!library)
        library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (library && find_functions(library))
        return (struct fault){0};
    return (struct fault){"libcurl is not installed", "run: sudo apt install libcurl4"};
}
