#include "core/link/extract.h"

#include <ctype.h>

#include "core/base/limits.h"
#include "core/edit/saved.h"
#include "core/resolve/identity.h"
#include "core/system/io.h"

enum { START_BYTES = 2 };

typedef VECTOR(size_t) size_list;

void finder_add(struct secret_finder *finder, struct text value, const char *stand_in)
{
    if (value.size < START_BYTES || table_get(&finder->by_text, value))
        return;
    table_put(&finder->by_text, value, stand_in);
    size_list *sizes =
        table_slot(&finder->sizes_by_start, text_slice(value, 0, START_BYTES), sizeof *sizes);
    FOR_EACH(size, sizes)
        if (*size == value.size)
            return;
    *VECTOR_ADD(sizes) = value.size;
}

struct text finder_match(const struct secret_finder *finder, struct text text)
{
    const size_list *sizes = table_get(&finder->sizes_by_start, text_slice(text, 0, START_BYTES));
    struct text longest = {text.data, 0};
    for (size_t i = 0; sizes && i < sizes->count; i++) {
        const struct text part = {text.data, sizes->items[i]};
        if (part.size > longest.size && part.size <= text.size && table_get(&finder->by_text, part))
            longest = part;
    }
    return longest;
}

struct secret_extractor *extractor_for_trial(void)
{
    static const struct inputs no_inputs;
    return arena_copy(&(struct secret_extractor){&no_inputs}, sizeof(struct secret_extractor));
}

static void add_names(struct table *names, unsigned syntax, const struct node *node)
{
    struct token token;
    for (struct text rest = node->text;
         rest.size > 0 && reference_scan(&rest, syntax, &token) == 0;) {
        if (token.kind == TOKEN_INPUT)
            token.name = reference_as_variable(token.name);
        if (token.kind != TOKEN_TEXT)
            table_put(names, token.name, names);
        if (token.has_default)
            add_names(names, syntax, &(struct node){.text = token.default_text});
    }
    FOR_EACH(member, &node->members)
        add_names(names, syntax, member->value);
}

void extractor_reserve_names(struct secret_extractor *extractor, const struct entry *entry)
{
    add_names(&extractor->reserved, entry->dialect->syntax, entry->node);
    const text_list passed = variables_passed_by_entry(entry);
    FOR_EACH(name, &passed)
        table_put(&extractor->reserved, *name, extractor);
}

void extractor_note_optional(struct secret_extractor *extractor, const struct entry *entry,
                             const struct environment *shell)
{
    struct table names = {0};
    if (entry->dialect->empties_unset)
        add_names(&names, entry->dialect->syntax, entry->node);
    for (void *at = table_first(&names); at; at = table_next(&names, at))
        if (!variable_is_secret(table_key(at)) || !environment_setting(shell, table_key(at).data))
            table_put(&extractor->optional, table_key(at), extractor);
}

struct text stored_value(const struct inputs *inputs, struct text name)
{
    const struct secret *secret = table_get(&inputs->secrets, name);
    const struct variable *variable = NULL;
    for (size_t i = inputs->scope.count; !variable && i-- > 0;)
        variable = table_get(&inputs->scope.items[i].by_name, name);
    return secret ? secret->value : variable ? variable->value : (struct text){0};
}

bool has_stored(const struct inputs *inputs, struct text name)
{
    return table_get(&inputs->secrets, name) || stored_value(inputs, name).data;
}

/* Whether the secret is declared as env://VARIABLE. */
static bool secret_reads_variable(const struct secret *secret, struct text variable)
{
    return secret && secret->manager == &env_manager && text_is(variable, secret->address);
}

static void index_names(struct secret_extractor *extractor, const struct table *names)
{
    for (void *at = table_first(names); at; at = table_next(names, at)) {
        const struct text name = table_key(at), value = stored_value(extractor->inputs, name);
        if (value.data)
            string_list_add(table_slot(&extractor->stored_names, value, sizeof(string_list)),
                            name.data);
    }
}

/* The names under which the profile has this value. */
static const string_list *stored_names(struct secret_extractor *extractor, struct text value)
{
    if (!extractor->stored_names.object) {
        index_names(extractor, &extractor->inputs->secrets);
        FOR_EACH(variables, &extractor->inputs->scope)
            index_names(extractor, &variables->by_name);
    }
    return table_slot(&extractor->stored_names, value, sizeof(string_list));
}

const char *secret_part_name(struct text string, struct text part)
{
    const struct text before = text_between(string.data, part.data);
    const bool is_password =
        (text_ends_with(before, ":") &&
         text_starts_with(text_between(text_end(part), text_end(string)), "@")) ||
        strcasestr(text_string(before), "password=");
    return part.size == string.size ? NULL : is_password ? "PASSWORD" : "VALUE";
}

static bool is_taken(const struct secret_extractor *extractor, struct text name)
{
    return table_get(&extractor->reserved, name) || has_stored(extractor->inputs, name) ||
           table_get(&extractor->inputs->bindings, name);
}

/*
 * The name under which the profile has this value already, if it is one that add() could have
 * chosen. A bound secret is not used again, since it would be refused to another server.
 */
static const char *name_to_reuse(struct secret_extractor *extractor, struct text value,
                                 const char *preferred, const char *stem)
{
    FOR_EACH(name, stored_names(extractor, value)) {
        struct text rest = text_of(*name);
        const bool fits =
            text_is(rest, preferred) ||
            (text_skip(&rest, stem) && text_span(rest, "_" ASCII_DIGITS) == rest.size);
        if (fits && !table_get(&extractor->inputs->bindings, text_of(*name)))
            return *name;
    }
    return NULL;
}

/*
 * Adds a secret, unless its address is known already, and returns its name. That is the first free
 * one of `preferred`, `stem`, STEM_2, STEM_3 and so on.
 */
static const char *add(struct secret_extractor *extractor, struct extracted_secret secret,
                       const char *preferred, const char *stem)
{
    const struct text address = text_of(secret.address ? secret.address : "");
    if (secret.address && table_get(&extractor->name_of_address, address))
        return table_get(&extractor->name_of_address, address);
    secret.name =
        secret.value.data ? name_to_reuse(extractor, secret.value, preferred, stem) : NULL;
    secret.is_new = !secret.name;
    if (secret.is_new)
        secret.name = is_taken(extractor, text_of(preferred)) ? stem : preferred;
    unsigned *tried = table_slot(&extractor->last_number, text_of(stem), sizeof *tried);
    while (secret.is_new && is_taken(extractor, text_of(secret.name)))
        secret.name = format("%s_%u", stem, 2 + (*tried)++);
    table_put(&extractor->reserved, text_of(secret.name), extractor);
    if (secret.address)
        table_put(&extractor->name_of_address, address, secret.name);
    *VECTOR_ADD(&extractor->secrets) = secret;
    return secret.name;
}

/* A secret is named after its variable in `env` if it can be, and else after its server and key. */
static const char *add_at(struct secret_extractor *extractor, struct secret_site site,
                          struct extracted_secret secret)
{
    struct text key = place_key(site.place);
    const bool is_variable = site.place->parent && text_is(place_key(site.place->parent), "env");
    if (site.place->container->kind == NODE_LIST || text_is_any_case(key, "authorization") ||
        text_is(key, "url"))
        key = text_of(secret.value.data && text_contains(secret.value, "://") ? "URL" : "TOKEN");
    text_skip(&key, "X-");
    const char *own = text_label(reference_as_variable(key));
    /*
     * If only a part of DATABASE_URL is the secret, it is called DATABASE_URL_PASSWORD. Under the
     * plain name it would answer references that mean the whole.
     */
    if (is_variable && site.part)
        own = format("%s_%s", own, site.part);
    const char *server = format("%s_", text_label(reference_as_variable(site.server)));
    const char *stem = !isalpha((unsigned char)server[0])       ? format("MCP%s%s", server, own)
                       : text_starts_with(text_of(own), server) ? own
                                                                : format("%s%s", server, own);
    const bool stands_alone = is_variable && isalpha((unsigned char)own[0]) &&
                              !is_one_of(own, NAMES("HOME", "PATH", "PWD", "USER"));
    return add(extractor, secret, stands_alone ? own : stem, stem);
}

const char *extractor_new_name(struct secret_extractor *extractor, struct secret_site site)
{
    return add_at(extractor, site, (struct extracted_secret){0});
}

const char *extract_value(struct secret_extractor *extractor, struct secret_site site,
                          struct text value)
{
    enum { SHORTEST_SEARCHED = 8 };
    const char *name = table_get(&extractor->name_of_value, value);
    if (name)
        return name;
    name = add_at(extractor, site, (struct extracted_secret){.value = value});
    table_put(&extractor->name_of_value, value, name);
    /* A password such as "postgres" is also a scheme, a user and part of a package's name. */
    if (value.size >= SHORTEST_SEARCHED && text_span(value, ASCII_LOWER) < value.size)
        finder_add(&extractor->known, value, name);
    return name;
}

bool extractor_finds_stored(struct secret_extractor *extractor, struct text value,
                            const char *earlier_name)
{
    if (table_get(&extractor->name_of_value, value))
        return true;
    const string_list *names = stored_names(extractor, value);
    const bool has_earlier = earlier_name && has_stored(extractor->inputs, text_of(earlier_name));
    if (!has_earlier && names->count == 0)
        return false;
    table_put(&extractor->name_of_value, value, has_earlier ? earlier_name : names->items[0]);
    return true;
}

const char *extract_file(struct secret_extractor *extractor, struct secret_site site,
                         const char *path)
{
    const struct extracted_secret secret = {.manager = &file_manager, .address = path};
    return add_at(extractor, site, secret);
}

struct text extract_variable(struct secret_extractor *extractor, struct text variable)
{
    if (!table_get(&extractor->shadowed, variable))
        return variable;
    const char *alias = format("SHELL_%s", text_label(reference_as_variable(variable)));
    if (secret_reads_variable(table_get(&extractor->inputs->secrets, text_of(alias)), variable))
        return text_of(alias);
    const struct extracted_secret secret = {.manager = &env_manager,
                                            .address = text_string(variable)};
    return text_of(add(extractor, secret, alias, alias));
}

struct inputs extractor_shadow(struct secret_extractor *extractor, const struct result *result)
{
    struct inputs seen = *extractor->inputs;
    seen.secrets.object = json_copy(seen.secrets.object);
    seen.scope.count = 0;
    FOR_EACH(variables, &extractor->inputs->scope)
        *VECTOR_ADD(&seen.scope) =
            (struct variables){variables->path, {json_copy(variables->by_name.object)}};
    const struct table *names = &extractor->reserved;
    for (void *at = table_first(names); at; at = table_next(names, at)) {
        const struct text name = table_key(at), stored = stored_value(&result->inputs, name);
        const char *shells = environment_setting(&result->request->process.environment, name.data);
        if (!has_stored(&result->inputs, name) ||
            (shells && stored.data && text_is(stored, shells)) ||
            secret_reads_variable(table_get(&result->inputs.secrets, name), name))
            continue;
        table_put(&extractor->shadowed, name, extractor);
        json_object_del(seen.secrets.object, name.data);
        FOR_EACH(variables, &seen.scope)
            json_object_del(variables->by_name.object, name.data);
    }
    return seen;
}

bool file_may_hold(const char *path, const struct table *name_of_value)
{
    const size_t most_bytes_searched = (size_t)16 * LIMIT_CLIENT_FILE_BYTES;
    const struct arena_mark mark = arena_mark();
    const struct saved_file file = saved_open_large(path, NULL);
    const struct text bytes = file.bytes;
    struct stat status = {0};
    status_of(path, STATUS_AS_LSTAT, &status);
    const bool is_too_large =
        (size_t)status.st_size > LIMIT_CLIENT_FILE_BYTES ||
        bytes.size * json_object_size(name_of_value->object) > most_bytes_searched;
    const bool may_hold = is_too_large ? table_first(name_of_value) != NULL
                                       : redactor_finds(&(struct redactor){*name_of_value}, bytes);
    arena_rewind(mark);
    return may_hold;
}
