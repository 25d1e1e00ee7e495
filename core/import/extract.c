#include "core/import/extract.h"

#include <ctype.h>

#include "core/adapter/dialect.h"
#include "core/secrets/secret.h"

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

/* What the profile has under that name. No data if it has none, or it could not be fetched. */
static struct text stored_value(const struct secret_extractor *extractor, struct text name,
                                bool *is_taken)
{
    const struct secret *secret = table_get(&extractor->inputs->secrets, name);
    const struct variable *variable =
        extractor->inputs->scope.count > 0
            ? table_get(&extractor->inputs->scope.items[0].by_name, name)
            : NULL;
    *is_taken = secret || variable || table_get(&extractor->reserved, name);
    return secret ? secret->value : variable ? variable->value : (struct text){0};
}

/* A variable in `env` first tries its own name. Any other name starts with the server's. */
static const char *name_for(struct text server, const struct place *place, unsigned attempt)
{
    struct text key = place_key(place);
    const bool is_variable = place->parent && text_is(place_key(place->parent), "env");
    if (place->container->kind == NODE_LIST || text_is_any_case(key, "authorization") ||
        text_is(key, "url"))
        key = text_of("TOKEN");
    text_skip(&key, "X-");
    const char *own = text_label(reference_as_variable(key));
    const char *prefix = text_label(reference_as_variable(server));
    const bool stands_alone = is_variable && attempt == 0 && isalpha((unsigned char)own[0]) &&
                              !is_one_of(own, NAMES("HOME", "PATH", "PWD", "USER"));
    if (stands_alone)
        return own;
    const char *name =
        format("%s%s_%s", isalpha((unsigned char)prefix[0]) ? "" : "MCP", prefix, own);
    return attempt < 2 ? name : format("%s_%u", name, attempt);
}

/* Recognises <YOUR_TOKEN>, your-api-key-here and ghp_xxxxxxxx. */
static bool is_placeholder(struct text value)
{
    const char *text = text_label(value);
    return (text_starts_with(value, "<") && text_ends_with(value, ">")) ||
           strcasestr(text, "your_") || strcasestr(text, "your-") || strcasestr(text, "xxxxxx");
}

static const char *add(struct secret_extractor *extractor, struct text server,
                       const struct place *place, struct extracted_secret extracted)
{
    for (unsigned attempt = 0;; attempt++) {
        bool is_taken;
        extracted.name = name_for(server, place, attempt);
        const struct text stored = stored_value(extractor, text_of(extracted.name), &is_taken);
        extracted.is_new = !is_taken;
        if (extracted.is_new ||
            (stored.data && extracted.value.data && text_equals(stored, extracted.value)))
            break;
    }
    table_put(&extractor->reserved, text_of(extracted.name), extractor);
    *VECTOR_ADD(&extractor->secrets) = extracted;
    return extracted.name;
}

const char *extract_value(struct secret_extractor *extractor, struct text server,
                          const struct place *place, struct text value)
{
    FOR_EACH(known, &extractor->secrets)
        if (known->value.data && text_equals(known->value, value) &&
            (!known->is_placeholder ||
             text_ends_with(text_of(known->name),
                            text_label(reference_as_variable(place_key(place))))))
            return known->name;
    return add(extractor, server, place,
               (struct extracted_secret){.value = value,
                                         .is_placeholder = extractor->expects_placeholders &&
                                                           is_placeholder(value)});
}

const char *extract_file(struct secret_extractor *extractor, struct text server,
                         const struct place *place, const char *path)
{
    FOR_EACH(known, &extractor->secrets)
        if (known->file && strcmp(known->file, path) == 0)
            return known->name;
    return add(extractor, server, place, (struct extracted_secret){.file = path});
}
