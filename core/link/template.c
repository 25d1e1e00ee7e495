#include "core/link/template.h"

#include "core/base/json.h"

#define NUMBER_PREFIX "$#"

static struct text json_escaped(struct text value, size_t flags)
{
    const char *quoted = json_dumps(json_from_text(value), JSON_ENCODE_ANY | flags);
    return quoted ? (struct text){quoted + 1, strlen(quoted) - 2} : value;
}

static const char *double_quote(struct text text, size_t index)
{
    return text.data[index] == '\'' ? "''" : NULL;
}

/* Python writes its \u escapes in lower case, and jansson in upper case. */
static const char *lower_escape(struct text text, size_t index)
{
    const char character = text.data[index];
    for (size_t back = 2; back < 6 && back <= index && strchr("ABCDEF", character); back++)
        if (text_starts_with(text_after(text, index - back), "\\u"))
            return format("%c", character - 'A' + 'a');
    return NULL;
}

/* PyYAML writes \xE9 for \u00E9. */
static const char *shorten_escape(struct text text, size_t index)
{
    for (size_t back = 1; back < 4 && back <= index; back++)
        if (text_starts_with(text_after(text, index - back), "\\u00"))
            return back == 1 ? "x" : "";
    return NULL;
}

/* The ways in which a file may escape a value, by the suffix that a template has for each. */
static const char *const spellings[] = {"", "|json", "|ascii", "|yaml", "|slashes", "|quotes"};

static struct text spelled(struct text value, struct text spelling)
{
    if (text_is(spelling, "|json"))
        return json_escaped(value, 0);
    if (text_is(spelling, "|ascii"))
        return text_escaped(json_escaped(value, JSON_ENSURE_ASCII), lower_escape);
    if (text_is(spelling, "|yaml"))
        return text_escaped(json_escaped(value, JSON_ENSURE_ASCII), shorten_escape);
    if (text_is(spelling, "|slashes"))
        return json_escaped(value, JSON_ESCAPE_SLASH);
    return text_is(spelling, "|quotes") ? text_escaped(value, double_quote) : value;
}

struct text template_of(const struct secret_finder *finder, struct text text)
{
    struct buffer template = {0};
    buffer_reserve(&template, text.size);
    while (text.size > 0) {
        const struct text value = finder_match(finder, text);
        buffer_add(&template, value.size > 0        ? text_of(table_get(&finder->by_text, value))
                              : text.data[0] == '$' ? text_of("$$")
                                                    : (struct text){text.data, 1});
        text = text_after(text, value.size > 0 ? value.size : 1);
    }
    return buffer_text(&template);
}

/* The secrets of one entry, while its template is made. */
struct entry_secrets {
    struct secret_finder finder;
    struct table values; /* a name -> struct text */
    /*
     * A password such as "postgres" may also be the user's name, or a part of the command. The
     * definition shows where it is the secret, so each of its strings is noted with its template.
     */
    struct table known; /* a key and a string -> its template, as JSON */
};

/* Joins a key and a string, either of which may hold any byte, into one key for a table. */
static struct text keyed(struct text key, struct text string)
{
    struct buffer both = {0};
    buffer_format(&both, "%zu ", key.size);
    buffer_add(&both, key);
    buffer_add(&both, string);
    return buffer_text(&both);
}

static json_t *templated(void *context, const struct node *scalar, const struct place *place)
{
    const struct entry_secrets *secrets = context;
    if (scalar->kind == NODE_STRING) {
        json_t *known =
            place ? table_get(&secrets->known, keyed(place_key(place), scalar->text)) : NULL;
        return known ? known : json_from_text(template_of(&secrets->finder, scalar->text));
    }
    json_t *value = node_to_json(scalar, NULL, NULL);
    const char *reference = table_get(&secrets->finder.by_text, text_of(json_line(value)));
    return reference && json_is_number(value) ? json_sprintf(NUMBER_PREFIX "%s", reference) : value;
}

json_t *template_of_plain(json_t *keys)
{
    return node_to_json(node_from_json(keys), templated, &(struct entry_secrets){.known = {0}});
}

/* Notes the definition's strings, as they read with the values of its secrets. */
static void note_known(struct entry_secrets *secrets, unsigned syntax, struct text key,
                       const struct node *written)
{
    FOR_EACH(member, &written->members)
        note_known(secrets, syntax, member->key, member->value);
    struct buffer resolved = {0}, template = {0};
    struct token token;
    for (struct text rest = written->text; rest.size > 0;) {
        if (reference_scan(&rest, syntax, &token) < 0)
            return;
        const bool is_text = token.kind == TOKEN_TEXT;
        const struct text *value =
            is_text ? &token.written : table_get(&secrets->values, token.name);
        if (!value)
            return;
        buffer_add(&resolved, *value);
        buffer_add(&template, is_text ? template_of(&(struct secret_finder){0}, *value)
                                      : text_of(format("${%s}", text_string(token.name))));
    }
    const struct text place = keyed(key, buffer_text(&resolved));
    if (!table_get(&secrets->known, place) || text_contains(buffer_text(&template), "${"))
        table_put(&secrets->known, place, json_from_text(buffer_text(&template)));
}

static bool has_part(struct text text, struct text part)
{
    return text.size > 0 && memmem(text.data, text.size, part.data, part.size);
}

static bool holds(const struct node *node, struct text value)
{
    FOR_EACH(member, &node->members)
        if (holds(member->value, value))
            return true;
    return has_part(node->text, value);
}

/*
 * Whether the file spells the value only in ways that a template knows. A secret over several lines
 * has the file's line ends or its indentation between them.
 */
static bool spells_plainly(const struct imported_secrets *secrets, const struct node *container,
                           struct text value)
{
    bool is_plain = true;
    FOR_EACH(member, &container->members) {
        if (node_is_container(member->value)) {
            is_plain &= spells_plainly(secrets, member->value, value);
        } else if (has_part(member->value->text, value)) {
            size_t i = 0;
            while (i < COUNT_OF(spellings) &&
                   !has_part(member->span, spelled(value, text_of(spellings[i]))))
                i++;
            is_plain &= i < COUNT_OF(spellings) &&
                        (secrets->has_plain_line_ends || !text_contains(member->span, "\n"));
        }
    }
    return is_plain;
}

/* The secret's value in this entry. That may be from before a rotation, and not the stored one. */
static struct text value_in(const struct node *entry, const struct imported_secrets *secrets,
                            const char *name)
{
    const struct text stored = stored_value(secrets->inputs, text_of(name));
    const json_t *found = json_object_get(secrets->values, name);
    return !found || (stored.size > 0 && holds(entry, stored)) ? stored : json_text(found);
}

json_t *template_of_entry(struct imported_secrets *secrets, const struct definition *definition,
                          const struct node *entry)
{
    struct entry_secrets own = {.known = {0}};
    FOR_EACH(use, &definition->server.uses) {
        const struct text value = use->name ? value_in(entry, secrets, use->name) : text_of("");
        if (value.size == 0)
            continue;
        table_put(&own.values, text_of(use->name), arena_copy(&value, sizeof value));
        finder_add(&own.finder, value, format("${%s}", use->name));
        secrets->is_file_unfit |= !spells_plainly(secrets, entry, value);
    }
    note_known(&own, definition->server.entry->dialect->syntax, text_of(""),
               node_from_json(definition->start));
    return node_to_json(entry, templated, &own);
}

void template_note_secrets(struct imported_secrets *secrets, json_t *keys, const struct node *entry)
{
    const string_list names = template_names(keys);
    FOR_EACH(name, &names) {
        const struct text value = value_in(entry, secrets, *name);
        const bool has_escapes = text_span(value, ASCII_WORD "-.") < value.size;
        for (size_t i = 0; i < (has_escapes ? COUNT_OF(spellings) : 1); i++)
            finder_add(secrets->in_file, spelled(value, text_of(spellings[i])),
                       format("${%s%s}", *name, spellings[i]));
    }
}

/* The state while templates are filled. */
struct filling {
    struct template_values values;
    string_list lacking; /* the names that have no value */
};

/* Takes what stands between the braces: NAME, or NAME|SPELLING. */
static struct text filled_reference(struct filling *filling, struct text reference)
{
    const struct template_values values = filling->values;
    const struct text name = text_take_before(&reference, "|");
    const struct text value = values.inputs ? stored_value(values.inputs, name) : (struct text){0};
    if (value.data && text_is_utf8(value))
        return spelled(value, reference);
    if (!values.reference)
        string_list_add(&filling->lacking, text_string(name));
    return text_of(values.reference ? format(values.reference, text_string(name)) : "");
}

static struct text filled(struct filling *filling, struct text template)
{
    struct buffer out = {0};
    while (template.size > 0) {
        buffer_add(&out, text_take_before(&template, "$"));
        if (text_skip(&template, "$$"))
            buffer_add_char(&out, '$');
        else if (text_skip(&template, "${"))
            buffer_add(&out, filled_reference(filling, text_take_until(&template, '}')));
        else
            text_skip(&template, "$");
    }
    return buffer_text(&out);
}

struct text template_filled(struct text template, struct template_values values)
{
    struct filling filling = {values};
    const struct text text = filled(&filling, template);
    return filling.lacking.count == 0 ? text : (struct text){0};
}

static json_t *scalar_filled(void *filling, const struct node *scalar, const struct place *place)
{
    (void)place;
    if (scalar->kind != NODE_STRING)
        return node_to_json(scalar, NULL, NULL);
    struct text text = scalar->text;
    const bool is_number = text_skip(&text, NUMBER_PREFIX);
    text = filled(filling, text);
    json_t *number = is_number ? json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL) : NULL;
    return json_is_number(number) ? number : json_from_text(text);
}

json_t *template_keys_filled(json_t *keys, struct template_values values)
{
    struct filling filling = {values};
    keys = keys ? node_to_json(node_from_json(keys), scalar_filled, &filling) : NULL;
    return filling.lacking.count == 0 ? keys : NULL;
}

string_list template_names(json_t *keys)
{
    struct filling filling = {.lacking = {0}};
    if (keys)
        node_to_json(node_from_json(keys), scalar_filled, &filling);
    return string_list_unique(&filling.lacking);
}
