#include "core/oauth/scope.h"

#include <ctype.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/private_file.h"

enum { LIMIT_WANTED_BYTES = 16384 };

static bool is_scope_name(struct text name)
{
    for (const char *at = name.data; at < text_end(name); at++)
        if (!isascii(*at) || !isgraph((unsigned char)*at) || *at == '"' || *at == '\\')
            return false;
    return name.size > 0;
}

const char *scope_union(const char *one, const char *other)
{
    string_list names = {0};
    struct text rest = text_of(format("%s %s", one ? one : "", other ? other : ""));
    while (rest.size > 0) {
        const struct text name = text_take_until(&rest, ' ');
        if (is_scope_name(name))
            string_list_add(&names, text_string(name));
    }
    const string_list unique = string_list_unique(&names);
    return join(&unique, " ");
}

bool scope_has(const char *scope, const char *name)
{
    return scope && strstr(format(" %s ", scope), format(" %s ", name));
}

static const char *wanted_path(const struct login_request *request)
{
    return login_path(request->folder, request->id, LOGIN_WANTED_SCOPE);
}

const char *scope_wanted(const struct login_request *request)
{
    struct text content;
    return io_read_file(wanted_path(request), LIMIT_WANTED_BYTES, &content) == 0 ? content.data
                                                                                 : NULL;
}

/* It takes no lock. If two bridges write at once, the server asks the loser again. */
void scope_add_wanted(const struct login_request *request, const char *scope)
{
    const char *path = wanted_path(request);
    const char *known = scope_wanted(request);
    const struct text all = text_of(scope_union(known, scope));
    if (!text_is(all, known ? known : "") && all.size < LIMIT_WANTED_BYTES &&
        private_folder(path_parent(path)) == 0)
        private_replace(path, format("%s.%d", path, getpid()), all, SURVIVES_CRASH);
}

void scope_forget_wanted(const struct login_request *request)
{
    io_remove(wanted_path(request));
}

const char *scope_to_request(const struct login_request *request, const struct discovery *found)
{
    const char *stated = request->settings.scope;
    const char *asked = stated ? stated : found->challenged_scope;
    const char *wanted = scope_wanted(request);
    return scope_union(asked || wanted ? asked : found->supported_scope, wanted);
}
