#include "cli/add/placeholders.h"

#include <ctype.h>

#include "core/clients/dialect.h"
#include "core/config/masking.h"

#define WORD_CHARACTERS ASCII_WORD "-."

struct search {
    const struct entry *entry;
    placeholder_filler *fill;
    void *context;
};

/* One string of the entry. */
struct scan {
    struct text text;
    const struct place *place;
    const char *states; /* for each byte, what literals_mark_secrets() makes of it */
};

/* What stands at one position of a string. */
struct match {
    size_t size;
    bool is_placeholder;
    enum placeholder_kind kind;
    struct text variable;
};

static bool is_made_of(struct text text, const char *characters)
{
    return text.size > 0 && text_span(text, characters) == text.size;
}

/* Whether the text has this word between characters that are no letters, case aside. */
static bool has_word(struct text text, const char *word)
{
    while (text.size > 0) {
        const struct text part = {text.data, text_span(text, ASCII_UPPER ASCII_LOWER ASCII_DIGITS)};
        if (text_is_any_case(part, word))
            return true;
        text = text_after(text, part.size + (part.size < text.size));
    }
    return false;
}

/* your-host, YourApiKey and TOKEN_GOES_HERE. */
static bool addresses_reader(struct text text)
{
    const bool is_camel_case = text.size > strlen("your") && isupper((unsigned char)text.data[4]) &&
                               (text_starts_with(text, "your") || text_starts_with(text, "Your"));
    return is_camel_case || (has_word(text, "your") && text.size > strlen("your")) ||
           (has_word(text, "HERE") && name_is_secret(text, SUSPECT_WIDELY));
}

/* In a secret's place there are more signs: no real one is cut short, or spells its own name. */
static bool stands_for_secret(struct text text)
{
    const char *string = text_string(text);
    for (const char *const *word = NAMES("xxx", "xxxx", "xxxxx", "placeholder", "redacted",
                                         "replace", "insert", "paste", "yourpassword", "yourtoken");
         *word; word++)
        if (has_word(text, *word))
            return true;
    return addresses_reader(text) || text_ends_with(text, "...") || strstr(string, "\u2026") ||
           strstr(string, "***") || strcasestr(string, "xxxxxx") ||
           (is_made_of(text, ASCII_UPPER "_") && name_is_secret(text, SUSPECT_SURELY));
}

/* The size of <name>, {{name}}, {NAME} or [YOUR-NAME] at the start of the text, or 0. */
static size_t bracketed_size(struct text text, bool is_secret)
{
    static const char *const brackets[][2] = {{"<", ">"}, {"{{", "}}"}, {"{", "}"}, {"[", "]"}};
    for (size_t i = 0; i < COUNT_OF(brackets); i++) {
        struct text rest = text;
        if (!text_skip(&rest, brackets[i][0]))
            continue;
        const struct text name = {rest.data, text_span(rest, WORD_CHARACTERS " /'")};
        rest = text_after(rest, name.size);
        /* A script has `<in >out`, and a server may have templates of its own, such as {id}. */
        const bool is_telling = i == 0 ? text_trim(name).size == name.size
                                       : is_secret || addresses_reader(name) ||
                                             is_made_of(text_trim(name), ASCII_UPPER "_-");
        if (text_trim(name).size > 1 && is_telling && text_skip(&rest, brackets[i][1]))
            return text.size - rest.size;
    }
    return 0;
}

static bool is_example_path(struct text word)
{
    const char *path = text_string(word);
    return strcasestr(path, "path/to/") || strcasestr(path, "/Users/username/") ||
           strcasestr(path, "/home/username/");
}

static bool is_script(const struct place *place)
{
    if (place->container->kind != NODE_LIST || place->index == 0)
        return false;
    const struct text flag = place->container->members.items[place->index - 1].value->text;
    return text_starts_with(flag, "-") && !text_starts_with(flag, "--") &&
           text_ends_with(flag, "c");
}

/* The NAME of $NAME or the like, if that is all of the text. "$ECRET1" may be a password. */
static struct text variable_in(struct text text)
{
    static const char *const forms[][2] = {
        {"$env:", ""}, {"$${", "}"}, {"$", ""}, {"%", "%"}, {"{env:", "}"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct text rest = text;
        if (!text_skip(&rest, forms[i][0]))
            continue;
        const struct text name = {rest.data, text_span(rest, ASCII_UPPER ASCII_DIGITS "_")};
        if (text_is(text_after(rest, name.size), forms[i][1]) &&
            (text_contains(name, "_") || name_is_secret(name, SUSPECT_SURELY)))
            return name;
    }
    return (struct text){0};
}

static bool is_hidden(const struct scan *scan, size_t at)
{
    return at < scan->text.size && scan->states[at] == EXPOSURE_HIDDEN;
}

/* A word or a mail address, and all of any secret that it runs into: only the end of ghp_xxxx is
 * hidden. */
static size_t word_size(const struct scan *scan, size_t at)
{
    size_t end = at + text_span(text_after(scan->text, at), WORD_CHARACTERS);
    if (text_starts_with(text_after(scan->text, end), "@") && !is_hidden(scan, at) && end > at)
        end += 1 + text_span(text_after(scan->text, end + 1), WORD_CHARACTERS);
    while (is_hidden(scan, end) && (end == at || is_hidden(scan, end - 1)))
        end++;
    return end - at;
}

static struct match match_secret(const struct scan *scan, struct text word)
{
    const struct text variable = variable_in(word);
    if (variable.size > 0)
        return (struct match){word.size, !is_script(scan->place), PLACEHOLDER_VARIABLE, variable};
    const struct text before = text_between(scan->text.data, word.data);
    const bool is_example_login =
        text_is(word, "password") && text_ends_with(before, "://username:");
    return (struct match){word.size, is_example_login || stands_for_secret(word),
                          PLACEHOLDER_SECRET};
}

static struct match match_reference(struct text rest, unsigned syntax)
{
    const size_t size = rest.size;
    struct token token;
    if (reference_scan(&rest, syntax, &token) < 0)
        return (struct match){size};
    return (struct match){size - rest.size, token.kind == TOKEN_INPUT && !token.has_default,
                          PLACEHOLDER_VARIABLE, reference_as_variable(token.name)};
}

static struct match match_at(const struct scan *scan, size_t at, unsigned syntax)
{
    const struct text rest = text_after(scan->text, at);
    if (scan->states[at] == EXPOSURE_SHOWN)
        return match_reference(rest, syntax);
    const struct text bracketed = {rest.data, bracketed_size(rest, is_hidden(scan, at))};
    if (bracketed.size > 0) {
        const struct text name = {rest.data + 1, bracketed.size - 2};
        const bool is_secret = is_hidden(scan, at) || name_is_secret(name, SUSPECT_NARROWLY);
        return (struct match){bracketed.size, true,
                              is_secret ? PLACEHOLDER_SECRET : PLACEHOLDER_SETTING};
    }
    const struct text path = {rest.data, text_span(rest, WORD_CHARACTERS "/")};
    if (is_example_path(path))
        return (struct match){path.size, true, PLACEHOLDER_SETTING};
    const struct text word = {rest.data, word_size(scan, at)};
    if (word.size > 0 && is_hidden(scan, at + word.size - 1))
        return match_secret(scan, word);
    const bool is_secret = name_is_secret(word, SUSPECT_NARROWLY);
    /* A flag or a package may have such a word in its name. */
    const bool is_name = text_starts_with(word, "-") || (at > 0 && rest.data[-1] == '@');
    return (struct match){word.size ? word.size : 1, !is_name && addresses_reader(word),
                          is_secret ? PLACEHOLDER_SECRET : PLACEHOLDER_SETTING};
}

static struct scan scan_of(struct text text, const struct place *place, unsigned syntax)
{
    struct marked_text marked = {0};
    struct token token;
    for (struct text rest = text; rest.size > 0;) {
        const char *start = rest.data;
        if (reference_scan(&rest, syntax, &token) < 0)
            return (struct scan){{text.data, 0}};
        marked_text_add(&marked, text_between(start, rest.data),
                        token.kind == TOKEN_TEXT ? EXPOSURE_UNDECIDED : EXPOSURE_SHOWN);
    }
    literals_mark_secrets(&marked, place, SUSPECT_NARROWLY);
    return (struct scan){text, place, marked.states.data};
}

/* What an unset $TOKEN in a shell leaves behind, or what a README leaves empty. */
static const char *filled_blank(const struct search *search, struct text text,
                                const struct place *place)
{
    const bool is_scheme = text_is(text_trim(text), "Bearer");
    if (!is_scheme && (text.size > 0 || !name_is_secret(place_key(place), SUSPECT_SURELY)))
        return NULL;
    const struct placeholder placeholder = {is_scheme ? PLACEHOLDER_SECRET : PLACEHOLDER_BLANK,
                                            text_after(text, text.size), text, place};
    const char *filling = search->fill(search->context, &placeholder);
    return filling ? format("%s%s", is_scheme ? "Bearer " : "", filling) : NULL;
}

static struct text filled_text(const struct search *search, struct text text,
                               const struct place *place)
{
    const char *blank = filled_blank(search, text, place);
    if (blank)
        return text_of(blank);
    const unsigned syntax = search->entry->dialect->syntax;
    const struct scan scan = scan_of(text, place, syntax);
    struct buffer filled = {0};
    for (size_t at = 0; at < scan.text.size;) {
        const struct match match = match_at(&scan, at, syntax);
        const struct text part = {text.data + at, match.size};
        const struct placeholder placeholder = {
            match.kind, match.kind == PLACEHOLDER_VARIABLE ? match.variable : part, text, place};
        const char *filling =
            match.is_placeholder ? search->fill(search->context, &placeholder) : NULL;
        buffer_add(&filled, filling ? text_of(filling) : part);
        at += match.size;
    }
    return scan.text.size > 0 ? buffer_text(&filled) : text;
}

static const struct node *filled_node(const struct search *search, const struct node *node,
                                      const struct place *place)
{
    struct node *copy = arena_copy(node, sizeof *node);
    if (place && node->kind == NODE_STRING && !node->is_optional)
        copy->text = filled_text(search, node->text, place);
    copy->members.count = 0;
    for (size_t i = 0; i < node->members.count; i++) {
        struct member member = node->members.items[i];
        const struct place inner = {place, node, i};
        if (place || is_one_of(text_label(member.key),
                               NAMES("command", "args", "env", "cwd", "url", "headers", "oauth")))
            member.value = filled_node(search, member.value, arena_copy(&inner, sizeof inner));
        node_add(copy, member);
    }
    return copy;
}

const struct node *placeholders_fill(const struct entry *entry, placeholder_filler *fill,
                                     void *context)
{
    return filled_node(&(struct search){entry, fill, context}, entry->node, NULL);
}
