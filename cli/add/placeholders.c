#include "cli/add/placeholders.h"

#include <ctype.h>

#include "cli/prompt.h"
#include "core/base/spelling.h"
#include "core/edit/server_edit.h"
#include "core/link/convert.h"

/* Finding placeholders. */

enum placeholder_kind {
    NO_PLACEHOLDER,
    PLACEHOLDER_SETTING,  /* <your-host>, /path/to/folder */
    PLACEHOLDER_SECRET,   /* <YOUR_TOKEN>, ghp_xxxx, sk-... */
    PLACEHOLDER_BLANK,    /* "" under a secret's name, which may also be meant */
    PLACEHOLDER_VARIABLE, /* $NAME or ${input:name}, which only a shell or an editor would expand */
};

/* What stands at one position of a string. */
struct match {
    enum placeholder_kind kind;
    struct text text;
    struct text variable; /* the name in a PLACEHOLDER_VARIABLE */
};

#define WORD_CHARACTERS ASCII_WORD "-."

/* One string of the entry. */
struct scan {
    struct text text;
    const struct place *place;
    const char *states; /* an enum exposure for each byte; NULL if it cannot be read */
};

static bool is_made_of(struct text text, const char *characters)
{
    return text.size > 0 && text_span(text, characters) == text.size;
}

/* Whether any run of letters and digits in the text is one of these words, case aside. */
static bool has_word(struct text text, const char *const *words)
{
    while (text.size > 0) {
        const struct text part = {text.data, text_span(text, ASCII_UPPER ASCII_LOWER ASCII_DIGITS)};
        if (patterns_match(words, part))
            return true;
        text = text_after(text, part.size + (part.size < text.size));
    }
    return false;
}

/* Whether the text speaks to the reader, as your-host, YourApiKey and TOKEN_GOES_HERE do. */
static bool addresses_reader(struct text text)
{
    const bool is_camel_case = text.size > strlen("your") && isupper((unsigned char)text.data[4]) &&
                               (text_starts_with(text, "your") || text_starts_with(text, "Your"));
    return is_camel_case || (has_word(text, NAMES("your")) && text.size > strlen("your")) ||
           (has_word(text, NAMES("here")) && name_is_secret(text, SUSPECT_WIDELY));
}

/*
 * Where a secret is expected, more counts as a placeholder: no real secret is cut short with dots,
 * or spells its own name.
 */
static bool stands_for_secret(struct text text)
{
    const char *string = text_string(text);
    const char *const *words = NAMES("xxx", "xxxx", "xxxxx", "placeholder", "redacted", "replace",
                                     "insert", "paste", "yourpassword", "yourtoken");
    return has_word(text, words) || addresses_reader(text) || text_ends_with(text, "...") ||
           strstr(string, "\u2026") || strstr(string, "***") || strcasestr(string, "xxxxxx") ||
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

/* Whether the argument follows a flag such as -c or -lc, so that a shell will expand it. */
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

/*
 * The size of the word or mail address here. It takes in all of any secret that it runs into, since
 * masking hides only the end of ghp_xxxx.
 */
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
        return (struct match){is_script(scan->place) ? NO_PLACEHOLDER : PLACEHOLDER_VARIABLE, word,
                              variable};
    const struct text before = text_between(scan->text.data, word.data);
    const bool is_example = stands_for_secret(word) ||
                            (text_is(word, "password") && text_ends_with(before, "://username:"));
    return (struct match){is_example ? PLACEHOLDER_SECRET : NO_PLACEHOLDER, word};
}

static struct match match_reference(struct text text, unsigned syntax)
{
    struct text rest = text;
    struct token token;
    if (reference_scan(&rest, syntax, &token) < 0)
        return (struct match){NO_PLACEHOLDER, text};
    const bool needs_editor = token.kind == TOKEN_INPUT && !token.has_default;
    return (struct match){needs_editor ? PLACEHOLDER_VARIABLE : NO_PLACEHOLDER,
                          text_between(text.data, rest.data), reference_as_variable(token.name)};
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
        return (struct match){is_secret ? PLACEHOLDER_SECRET : PLACEHOLDER_SETTING, bracketed};
    }
    const struct text path = {rest.data, text_span(rest, WORD_CHARACTERS "/")};
    if (is_example_path(path))
        return (struct match){PLACEHOLDER_SETTING, path};
    const struct text word = {rest.data, word_size(scan, at)};
    if (word.size > 0 && is_hidden(scan, at + word.size - 1))
        return match_secret(scan, word);
    /* A flag or a package may have a word such as "your" in its name. */
    const bool is_name = text_starts_with(word, "-") || (at > 0 && rest.data[-1] == '@');
    if (is_name || !addresses_reader(word))
        return (struct match){NO_PLACEHOLDER, {rest.data, word.size > 0 ? word.size : 1}};
    return (struct match){
        name_is_secret(word, SUSPECT_NARROWLY) ? PLACEHOLDER_SECRET : PLACEHOLDER_SETTING, word};
}

/* Filling placeholders in. */

struct answer {
    const struct node *container; /* of the first place that asked */
    const char *text;             /* NULL if the placeholder stays */
};

/* The questions of one entry. */
struct interview {
    struct questions *questions;
    const struct entry *entry;
    struct table answers;             /* a placeholder's text -> struct answer */
    struct secret_extractor *earlier; /* It holds the names that the entry of this name uses now. */
    struct secret_extractor *natural; /* It gives the names that an empty profile would. */
};

/* A server that is added again keeps its secret. Any other gets a name that nothing has. */
static const char *name_for_secret(struct interview *interview, const struct scan *scan,
                                   struct text part)
{
    const struct secret_site site = {interview->entry->name, scan->place,
                                     secret_part_name(scan->text, part)};
    const char *name = extractor_new_name(interview->natural, site);
    return table_get(&interview->earlier->reserved, text_of(name))
               ? name
               : extractor_new_name(&interview->questions->extractor, site);
}

static const char *ask_for_setting(struct questions *questions, const char *purpose,
                                   const char *placeholder)
{
    const char *answer = questions->may_ask
                             ? ask_line(format("In %s, replace %s with: ", purpose, placeholder))
                             : "";
    if (answer[0] && text_is_utf8(text_of(answer)))
        return starts_with(answer, "~/") ? format("${userHome}%s", answer + 1) : answer;
    string_list_add(&questions->unanswered,
                    format("In %s, %s looks like a placeholder.", purpose, placeholder));
    return NULL;
}

/*
 * Gives the text to put there, in which references count, or NULL to leave the placeholder. Two
 * variables with the same placeholder want two values, but a header and a URL want one.
 */
static const char *fill(struct interview *interview, const struct scan *scan, struct match match)
{
    struct questions *questions = interview->questions;
    if (match.kind == NO_PLACEHOLDER || (match.kind == PLACEHOLDER_BLANK && !questions->may_ask))
        return NULL;
    const struct text key = match.kind == PLACEHOLDER_VARIABLE ? match.variable : match.text;
    struct answer *answer = table_slot(&interview->answers, key, sizeof *answer);
    if (answer->container && answer->container != scan->place->container && key.size > 0)
        return answer->text;
    answer->container = scan->place->container;
    const char *purpose = format("%s of \"%s\"", place_label(scan->place), interview->entry->label);
    if (match.kind == PLACEHOLDER_SETTING)
        return answer->text = ask_for_setting(questions, purpose, text_label(key));
    const char *name = match.kind == PLACEHOLDER_VARIABLE ? text_string(key)
                                                          : name_for_secret(interview, scan, key);
    if (!table_get(&questions->secrets, text_of(name)))
        table_put(&questions->secrets, text_of(name), purpose);
    return answer->text = format(match.kind == PLACEHOLDER_BLANK ? "${%s:-}" : "${%s}", name);
}

/* Fills in what an unset $TOKEN in a shell leaves behind, or what a README leaves empty. */
static const char *filled_blank(struct interview *interview, const struct scan *scan)
{
    const struct text end = text_after(scan->text, scan->text.size);
    if (text_is(text_trim(scan->text), "Bearer"))
        return format("Bearer %s", fill(interview, scan, (struct match){PLACEHOLDER_SECRET, end}));
    return scan->text.size == 0 && name_is_secret(place_key(scan->place), SUSPECT_SURELY)
               ? fill(interview, scan, (struct match){PLACEHOLDER_BLANK, end})
               : NULL;
}

static struct text filled_text(struct interview *interview, struct text text,
                               const struct place *place)
{
    const unsigned syntax = interview->entry->dialect->syntax;
    const struct scan scan = {text, place, setting_marked(text, syntax, place).states.data};
    const char *blank = filled_blank(interview, &scan);
    if (blank || !scan.states)
        return blank ? text_of(blank) : text;
    struct buffer filled = {0};
    for (size_t at = 0; at < text.size;) {
        const struct match match = match_at(&scan, at, syntax);
        const char *filling = fill(interview, &scan, match);
        buffer_add(&filled, filling ? text_of(filling) : match.text);
        at += match.text.size;
    }
    return buffer_text(&filled);
}

/* Copies the entry, and fills in the strings under the keys that say how to reach the server. */
static const struct node *filled_node(struct interview *interview, const struct node *node,
                                      const struct place *place)
{
    struct node *copy = arena_copy(node, sizeof *node);
    if (place && node->kind == NODE_STRING && !node->is_optional)
        copy->text = filled_text(interview, node->text, place);
    copy->members.count = 0;
    for (size_t i = 0; i < node->members.count; i++) {
        struct member member = node->members.items[i];
        const struct place inner = {place, node, i};
        if (place || is_one_of(text_label(member.key),
                               NAMES("command", "args", "env", "cwd", "url", "headers", "oauth")))
            member.value = filled_node(interview, member.value, arena_copy(&inner, sizeof inner));
        node_add(copy, member);
    }
    return copy;
}

void questions_settle(struct questions *questions, struct found_server *server)
{
    struct entry *entry = arena_copy(server->entry, sizeof *entry);
    if (server->problem || (server->problem = command_line_mend(&entry->node)))
        return;
    struct interview interview = {questions, entry, .earlier = extractor_for_trial(),
                                  .natural = extractor_for_trial()};
    FOR_EACH(old, &questions->result->servers)
        if (text_equals(old->entry->name, entry->name))
            extractor_reserve_names(interview.earlier, old->entry);
    extractor_reserve_names(&questions->extractor, entry);
    entry->node = filled_node(&interview, entry->node, NULL);
    server->entry = entry;
}
