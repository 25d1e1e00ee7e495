#include "core/link/original.h"

#include "core/base/json.h"
#include "core/edit/draft.h"
#include "core/link/convert.h"
#include "core/link/entry_keys.h"
#include "core/resolve/shape.h"

#define NUMBER_PREFIX "$#"

struct entry_secrets {
    struct originals *originals;
    struct secret_finder finder;
    VECTOR(struct text) values;

    /* The definition shows where a short secret lay, and where the same word is none. */
    struct table templates; /* a key and a string of the definition's -> its template */
};

static struct text value_named(const struct originals *originals, const char *name)
{
    const struct text *known = table_get(&originals->values, text_of(name));
    return known ? *known : stored_value(originals->inputs, text_of(name));
}

static void add_secret(struct entry_secrets *secrets, const char *name, struct text value)
{
    if (value.size == 0 || table_get(&secrets->finder.by_text, value))
        return;
    finder_add(&secrets->finder, name, value);
    finder_add(&secrets->originals->in_file, name, value);
    *VECTOR_ADD(&secrets->values) = value;
}

static struct text keyed(struct text key, struct text string)
{
    struct buffer both = {0};
    buffer_add_string(&both, format("%zu ", key.size));
    buffer_add(&both, key);
    buffer_add(&both, string);
    return buffer_text(&both);
}

static void add_template(struct entry_secrets *secrets, struct text key, struct text string,
                         unsigned syntax)
{
    struct buffer resolved = {0}, template = {0};
    for (struct token token; string.size > 0;) {
        if (reference_scan(&string, syntax, &token) < 0)
            return;
        const char *name = token.kind == TOKEN_TEXT ? NULL : text_string(token.name);
        const struct text value = name ? value_named(secrets->originals, name) : token.written;
        if (!value.data)
            return;
        buffer_add(&resolved, value);
        buffer_add(&template, name ? text_of(format("${%s}", name))
                                   : template_of(&(struct secret_finder){0}, value));
    }
    const struct text found = buffer_text(&template);
    const struct text place = keyed(key, buffer_text(&resolved));
    if (!table_get(&secrets->templates, place) || text_contains(found, "${"))
        table_put(&secrets->templates, place, arena_copy(&found, sizeof found));
}

static void add_templates(struct entry_secrets *secrets, struct text key, json_t *value,
                          unsigned syntax)
{
    if (json_is_string(value))
        add_template(secrets, key, json_text(value), syntax);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_templates(secrets, text_of(""), json_array_get(value, i), syntax);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        add_templates(secrets, table_key(at), json_object_iter_value(at), syntax);
}

static void index_values(struct originals *originals)
{
    const struct table *values = &originals->values;
    for (void *at = table_first(values); at; at = table_next(values, at))
        table_put(&originals->names, *(const struct text *)table_value(at), table_key(at).data);
}

/* What `import` would take out of these keys. */
static const struct secret_extractor *secrets_in(const struct client_config *config, json_t *keys)
{
    const struct source source = {config->file.path, .root = node_or_empty(NULL)};
    struct files files = {0};
    struct source_reader reader = {&source, &config->client->dialect, .files = &files,
                                   .findings = &(struct findings){.unlisted = 0}};
    reader_add(&reader, &(struct member){text_of("server"), .value = node_from_json(keys)});
    const struct inputs inputs = {.workspace = {"/dev/null"}};
    struct secret_extractor *extractor = extractor_for_trial();
    FOR_EACH(entry, &reader.entries) {
        shape_normalise((*entry)->node, SHAPE_CHANGE, &(*entry)->node, &(struct fault){0});
        convert_entry(
            &(struct conversion){{config->home->request, &inputs, &files, *entry}, extractor});
    }
    return extractor;
}

/* By itself an entry may show a secret's ends otherwise than it did among all that were imported.
 */
static bool is_known(const struct entry_secrets *secrets, struct text found)
{
    FOR_EACH(value, &secrets->values)
        if (memmem(found.data, found.size, value->data, value->size) ||
            memmem(value->data, value->size, found.data, found.size))
            return true;
    return false;
}

/* Nearly every entry has only the secrets that its definition names, and this keeps no memory. */
static bool has_further_secrets(const struct entry_secrets *secrets,
                                const struct client_config *config, json_t *keys)
{
    const struct arena_mark mark = arena_mark();
    const struct secret_extractor *found = secrets_in(config, keys);
    bool has_any = false;
    FOR_EACH(secret, &found->secrets)
        has_any |= secret->value.data && !is_known(secrets, secret->value);
    arena_rewind(mark);
    return has_any;
}

static bool add_literal_secrets(struct entry_secrets *secrets, const struct client_config *config,
                                json_t *keys)
{
    struct originals *originals = secrets->originals;
    if (config->client->user_entry.holds_tokens && json_object_get(keys, "oauth"))
        return false;
    if (!has_further_secrets(secrets, config, keys))
        return true;
    if (!table_first(&originals->names))
        index_values(originals);
    const struct secret_extractor *found = secrets_in(config, keys);
    FOR_EACH(secret, &found->secrets) {
        const char *name = secret->value.data ? table_get(&originals->names, secret->value) : NULL;
        if (name)
            add_secret(secrets, name, secret->value);
        else if (secret->value.data && !is_known(secrets, secret->value))
            return false;
    }
    return true;
}

static json_t *templated(const struct entry_secrets *secrets, struct text key, json_t *value)
{
    if (json_is_string(value)) {
        const struct text *known = table_get(&secrets->templates, keyed(key, json_text(value)));
        return json_from_text(known ? *known : template_of(&secrets->finder, json_text(value)));
    }
    const char *reference = json_is_number(value)
                                ? table_get(&secrets->finder.by_text, text_of(json_line(value)))
                                : NULL;
    if (reference)
        return json_string(format(NUMBER_PREFIX "%s", reference));
    json_t *copy = json_copy(value);
    for (size_t i = 0; i < json_array_size(copy); i++)
        json_array_set(copy, i, templated(secrets, text_of(""), json_array_get(copy, i)));
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        json_object_iter_set(copy, at,
                             templated(secrets, table_key(at), json_object_iter_value(at)));
    return copy;
}

/* A secret over several lines has the file's line ends or its indentation between them. */
static bool spells_secrets_plainly(const struct entry_secrets *secrets, const struct member *member,
                                   bool has_plain_line_ends)
{
    const struct text text = node_text(member->value);
    FOR_EACH(value, &secrets->values)
        if (memmem(text.data, text.size, value->data, value->size) &&
            (!is_spelled_in(*value, member->span) ||
             (!has_plain_line_ends && text_contains(member->span, "\n"))))
            return false;
    FOR_EACH(inner, &member->value->members)
        if (!spells_secrets_plainly(secrets, inner, has_plain_line_ends))
            return false;
    return true;
}

json_t *original_of(struct originals *originals, struct client_config *config,
                    const char *const *path, const struct definition *definition, json_t *keys)
{
    struct entry_secrets secrets = {originals};
    originals->in_file.finds_escaped = true;
    FOR_EACH(use, &definition->server.uses)
        if (use->name)
            add_secret(&secrets, use->name, value_named(originals, use->name));
    const bool are_stored = add_literal_secrets(&secrets, config, keys);
    const struct saved_file *file = &config->file;
    const struct member entry = {.value = edit_intended(&config->file, path)};
    if (!are_stored ||
        !spells_secrets_plainly(&secrets, &entry, text_end(file->plain) == text_end(file->bytes)))
        originals->has_unfit_bytes = true;
    if (!are_stored)
        return NULL;
    add_templates(&secrets, text_of(""), definition->start,
                  definition->server.entry->dialect->syntax);
    return templated(&secrets, text_of(""), keys);
}

const struct secret_finder *originals_finder(const struct originals *originals)
{
    return originals->has_unfit_bytes ? NULL : &originals->in_file;
}

static json_t *string_filled(struct text template, const struct inputs *inputs)
{
    const bool is_number = text_skip(&template, NUMBER_PREFIX);
    const struct text text = template_filled(template, inputs);
    json_t *number =
        text.data && is_number ? json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL) : NULL;
    return json_is_number(number) ? number : text.data ? json_from_text(text) : NULL;
}

json_t *original_filled(json_t *original, const struct inputs *inputs)
{
    if (json_is_string(original))
        return string_filled(json_text(original), inputs);
    json_t *copy = json_copy(original);
    for (size_t i = 0; i < json_array_size(copy); i++)
        if (json_array_set(copy, i, original_filled(json_array_get(copy, i), inputs)) < 0)
            return NULL;
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        if (json_object_iter_set(copy, at, original_filled(json_object_iter_value(at), inputs)) < 0)
            return NULL;
    return copy;
}
