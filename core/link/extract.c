#include "core/link/extract.h"

#include <ctype.h>

#include "core/clients/dialect.h"

/* A shorter secret could occur in other text by chance. */
enum { SHORTEST_SEARCHED = 8 };

typedef VECTOR(size_t) size_list;

struct secret_extractor *extractor_for_trial(void)
{
    static const struct inputs no_inputs;
    return arena_copy(&(struct secret_extractor){&no_inputs}, sizeof(struct secret_extractor));
}

static void reserve_in(struct secret_extractor *extractor, unsigned syntax, struct text text)
{
    struct token token;
    while (text.size > 0 && reference_scan(&text, syntax, &token) == 0) {
        if (token.kind != TOKEN_TEXT)
            table_put(&extractor->reserved,
                      token.kind == TOKEN_INPUT ? reference_as_variable(token.name) : token.name,
                      extractor);
        if (token.has_default)
            reserve_in(extractor, syntax, token.default_text);
    }
}

static void reserve_under(struct secret_extractor *extractor, unsigned syntax,
                          const struct node *node)
{
    reserve_in(extractor, syntax, node->text);
    FOR_EACH(member, &node->members)
        reserve_under(extractor, syntax, member->value);
}

void extractor_reserve_names(struct secret_extractor *extractor, const struct entry *entry)
{
    reserve_under(extractor, entry->dialect->syntax, entry->node);
}

/* NULL if no file of the profile sets the name. */
static const struct variable *stored_variable(const struct inputs *inputs, struct text name)
{
    const struct variable *variable = NULL;
    for (size_t i = inputs->scope.count; !variable && i-- > 0;)
        variable = table_get(&inputs->scope.items[i].by_name, name);
    return variable;
}

struct text stored_value(const struct inputs *inputs, struct text name)
{
    const struct secret *secret = table_get(&inputs->secrets, name);
    const struct variable *variable = stored_variable(inputs, name);
    return secret ? secret->value : variable ? variable->value : (struct text){0};
}

bool secret_reads_variable(const struct secret *secret, struct text variable)
{
    return secret && secret->manager == &env_manager && text_is(variable, secret->address);
}

static void index_name(struct secret_extractor *extractor, struct text name)
{
    const struct inputs *inputs = extractor->inputs;
    const struct text value = stored_value(inputs, name);
    if (value.data)
        string_list_add(table_slot(&extractor->stored_names, value, sizeof(string_list)),
                        name.data);
}

static void index_names(struct secret_extractor *extractor, const struct table *names)
{
    for (void *at = table_first(names); at; at = table_next(names, at))
        index_name(extractor, table_key(at));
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

static bool is_taken(const struct secret_extractor *extractor, const char *string)
{
    const struct inputs *inputs = extractor->inputs;
    const struct text name = text_of(string);
    return table_get(&extractor->reserved, name) || table_get(&inputs->secrets, name) ||
           table_get(&inputs->bindings, name) || stored_variable(inputs, name);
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

/* The names that a secret may get, in order of preference. The last may be followed by _2, _3... */
struct candidates {
    const char *variable; /* that of its key in `env`, or NULL */
    const char *with_server;
};

static struct candidates candidates_for(struct secret_site site)
{
    struct text key = place_key(site.place);
    const bool is_variable = site.place->parent && text_is(place_key(site.place->parent), "env");
    if (site.place->container->kind == NODE_LIST || text_is_any_case(key, "authorization") ||
        text_is(key, "url"))
        key = text_of("TOKEN");
    text_skip(&key, "X-");
    const char *own = text_label(reference_as_variable(key));
    /* A part must not take the name of the whole, which the user may have set elsewhere. */
    if (is_variable && site.part)
        own = format("%s_%s", own, site.part);
    const char *server = format("%s_", text_label(reference_as_variable(site.server)));
    const char *prefix = !isalpha((unsigned char)server[0])       ? format("MCP%s", server)
                         : text_starts_with(text_of(own), server) ? ""
                                                                  : server;
    const bool stands_alone = is_variable && isalpha((unsigned char)own[0]) &&
                              !is_one_of(own, NAMES("HOME", "PATH", "PWD", "USER"));
    return (struct candidates){stands_alone ? own : NULL, format("%s%s", prefix, own)};
}

static bool is_among(struct candidates candidates, const char *name)
{
    struct text rest = text_of(name);
    return (candidates.variable && strcmp(name, candidates.variable) == 0) ||
           (text_skip(&rest, candidates.with_server) &&
            text_span(rest, "_" ASCII_DIGITS) == rest.size);
}

static const char *free_name(struct secret_extractor *extractor, struct candidates candidates)
{
    if (candidates.variable && !is_taken(extractor, candidates.variable))
        return candidates.variable;
    const char *name = candidates.with_server;
    unsigned *tried = table_slot(&extractor->last_number, text_of(name), sizeof *tried);
    while (is_taken(extractor, name))
        name = format("%s_%u", candidates.with_server, 2 + (*tried)++);
    return name;
}

static const char *add(struct secret_extractor *extractor, struct candidates candidates,
                       struct extracted_secret extracted)
{
    /* A bound secret would be refused to the new server. */
    if (extracted.value.data)
        FOR_EACH(stored, stored_names(extractor, extracted.value))
            if (!extracted.name && is_among(candidates, *stored) &&
                !table_get(&extractor->inputs->bindings, text_of(*stored)))
                extracted.name = *stored;
    extracted.is_new = !extracted.name;
    if (extracted.is_new)
        extracted.name = free_name(extractor, candidates);
    table_put(&extractor->reserved, text_of(extracted.name), extractor);
    *VECTOR_ADD(&extractor->secrets) = extracted;
    return extracted.name;
}

const char *extractor_new_name(struct secret_extractor *extractor, struct secret_site site)
{
    return add(extractor, candidates_for(site), (struct extracted_secret){0});
}

static void make_searchable(struct secret_extractor *extractor, struct text value)
{
    size_list *sizes = table_slot(&extractor->sizes_by_start,
                                  (struct text){value.data, SHORTEST_SEARCHED}, sizeof *sizes);
    FOR_EACH(size, sizes)
        if (*size == value.size)
            return;
    *VECTOR_ADD(sizes) = value.size;
}

const char *extract_value(struct secret_extractor *extractor, struct secret_site site,
                          struct text value)
{
    const char *name = table_get(&extractor->name_of_value, value);
    if (name)
        return name;
    name = add(extractor, candidates_for(site), (struct extracted_secret){.value = value});
    table_put(&extractor->name_of_value, value, name);
    /* A password such as "postgres" is also a scheme, a user and part of a package's name. */
    if (value.size >= SHORTEST_SEARCHED && text_span(value, ASCII_LOWER) < value.size)
        make_searchable(extractor, value);
    return name;
}

const char *extractor_name_of(const struct secret_extractor *extractor, struct text value)
{
    return table_get(&extractor->name_of_value, value);
}

static bool is_stored(const struct inputs *inputs, const char *name)
{
    return name &&
           (table_get(&inputs->secrets, text_of(name)) || stored_variable(inputs, text_of(name)));
}

bool extractor_finds_stored(struct secret_extractor *extractor, struct text value,
                            const char *earlier_name)
{
    if (extractor_name_of(extractor, value))
        return true;
    const string_list *names = stored_names(extractor, value);
    const char *name = is_stored(extractor->inputs, earlier_name) ? earlier_name
                       : names->count > 0                         ? names->items[0]
                                                                  : NULL;
    if (!name)
        return false;
    table_put(&extractor->name_of_value, value, name);
    *VECTOR_ADD(&extractor->secrets) = (struct extracted_secret){name, value};
    return true;
}

const char *extract_file(struct secret_extractor *extractor, struct secret_site site,
                         const char *path)
{
    if (!table_get(&extractor->name_of_file, text_of(path)))
        table_put(&extractor->name_of_file, text_of(path),
                  add(extractor, candidates_for(site), (struct extracted_secret){.file = path}));
    return table_get(&extractor->name_of_file, text_of(path));
}

static const char *new_alias(struct secret_extractor *extractor, struct text variable)
{
    const char *alias = format("SHELL_%s", text_label(reference_as_variable(variable)));
    if (secret_reads_variable(table_get(&extractor->inputs->secrets, text_of(alias)), variable))
        return alias;
    return add(extractor, (struct candidates){NULL, alias},
               (struct extracted_secret){.variable = text_string(variable)});
}

struct text extract_variable(struct secret_extractor *extractor, struct text variable)
{
    if (!table_get(&extractor->shadowed, variable))
        return variable;
    if (!table_get(&extractor->name_of_variable, variable))
        table_put(&extractor->name_of_variable, variable, new_alias(extractor, variable));
    return text_of(table_get(&extractor->name_of_variable, variable));
}

void extractor_hide_known(const struct secret_extractor *extractor, struct marked_text *marked)
{
    const struct text text = buffer_text(&marked->bytes);
    for (size_t at = 0; at + SHORTEST_SEARCHED <= text.size; at++) {
        const size_list *sizes =
            table_get(&extractor->sizes_by_start, (struct text){text.data + at, SHORTEST_SEARCHED});
        for (size_t i = 0; sizes && i < sizes->count; i++) {
            const size_t size = sizes->items[i];
            if (size <= text.size - at &&
                table_get(&extractor->name_of_value, (struct text){text.data + at, size}) &&
                !memchr(marked->states.data + at, EXPOSURE_SHOWN, size))
                memset(marked->states.data + at, EXPOSURE_HIDDEN, size);
        }
    }
}
