#include "core/import/strings.h"

#include "core/model/literals.h"
#include "core/resolve/hints.h"

enum { SHORTEST_RECOGNISED = 8, SHORTEST_SECRET = 2 };

/* In the mixture, references are shown, and the rest is literal text with no escapes. */
static void add_references(struct conversion *conversion, struct marked_text *marked,
                           struct text text, const struct place *place, struct text default_of);

static void add_shown(struct marked_text *marked, const char *text)
{
    marked_text_add(marked, text_of(text), EXPOSURE_SHOWN);
}

static void add_reference(struct conversion *conversion, struct marked_text *marked,
                          const struct token *token, const struct place *place)
{
    const struct scope *scope = &conversion->scope;
    const struct lookup lookup = lookup_reference(scope, token);
    const bool is_answered_by_editor =
        lookup.origin == ORIGIN_EDITOR || (token->kind == TOKEN_INPUT && !lookup.at.file);
    if (is_answered_by_editor)
        conversion->needs_editor = reference_label(token);
    if (lookup.origin == ORIGIN_SOURCE) {
        marked_text_add(marked, lookup.value, EXPOSURE_UNDECIDED);
    } else if (token->kind == TOKEN_FILE) {
        add_shown(marked,
                  format("${%s}", extract_file(conversion->extractor, scope->entry->name, place,
                                               scope_file_path(scope, token->name))));
    } else if (token->kind == TOKEN_EDITOR || token->kind == TOKEN_FOLDER) {
        marked_text_add(marked, token->written, EXPOSURE_SHOWN);
    } else {
        const char *prefix = token->kind == TOKEN_VARIABLE ? "env:"
                             : token->kind == TOKEN_INPUT  ? "input:"
                                                           : "";
        add_shown(marked, format("${%s%s%s", prefix, text_string(token->name),
                                 token->has_default ? ":-" : ""));
        if (token->has_default)
            add_references(conversion, marked, token->default_text, place, token->name);
        add_shown(marked, "}");
    }
}

static void add_references(struct conversion *conversion, struct marked_text *marked,
                           struct text text, const struct place *place, struct text default_of)
{
    struct token token;
    while (text.size > 0 &&
           reference_scan(&text, conversion->scope.entry->dialect->syntax, &token) == 0)
        if (token.kind == TOKEN_TEXT)
            marked_text_add(marked, token.written, exposure_in_default_of(default_of));
        else
            add_reference(conversion, marked, &token, place);
}

static bool is_literal(const struct marked_text *marked, size_t start, size_t size)
{
    return !memchr(marked->states.data + start, EXPOSURE_SHOWN, size);
}

/* A secret that another place gave away is one here too. */
static void hide_known(const struct secret_extractor *extractor, struct marked_text *marked)
{
    const struct text text = buffer_text(&marked->bytes);
    FOR_EACH(known, &extractor->secrets) {
        const struct text value = known->value;
        const char *found = value.size >= SHORTEST_RECOGNISED
                                ? memmem(text.data, text.size, value.data, value.size)
                                : NULL;
        if (found && is_literal(marked, (size_t)(found - text.data), value.size))
            memset(marked->states.data + (found - text.data), EXPOSURE_HIDDEN, value.size);
    }
}

/* A token's prefix, as in ghp_, belongs to it. */
static void hide_whole_words(struct marked_text *marked)
{
    const size_t size = marked->bytes.size;
    char *states = marked->states.data;
    for (int direction = 0; direction < 2; direction++)
        for (size_t step = 1; step < size; step++) {
            const size_t at = direction ? size - 1 - step : step;
            const size_t before = direction ? at + 1 : at - 1;
            const char pair[] = {marked->bytes.data[at], marked->bytes.data[before]};
            if (states[before] == EXPOSURE_HIDDEN && states[at] == EXPOSURE_UNDECIDED &&
                text_span((struct text){pair, 2}, ASCII_WORD "-") == 2)
                states[at] = EXPOSURE_HIDDEN;
        }
}

static bool is_path_character(char character)
{
    return character && strchr(ASCII_WORD "/.-", character);
}

static void add_literal(struct buffer *out, struct text text, const char *home)
{
    const size_t home_size = strlen(home);
    for (size_t i = 0; i < text.size; i++) {
        const struct text rest = text_after(text, i);
        const bool is_home =
            home_size > 1 && text_starts_with(rest, home) &&
            (rest.size == home_size || rest.data[home_size] == '/') &&
            (i == 0 || (!is_path_character(text.data[i - 1]) && text.data[i - 1] != '$') ||
             text_ends_with((struct text){text.data, i}, "://"));
        buffer_add_string(out, is_home ? "${userHome}" : text_starts_with(rest, "${") ? "$" : "");
        if (is_home)
            i += home_size - 1;
        else
            buffer_add_char(out, rest.data[0]);
    }
}

/* A path, a switch or a manager's address may stand under a secret's name, and is none. */
static bool is_worth_extracting(struct text value, const char *home)
{
    return text_trim(value).size >= SHORTEST_SECRET &&
           !text_starts_with(value, format("%s/", home)) && !text_starts_with(value, "op://") &&
           !is_one_of(text_label(value), NAMES("true", "false", "none", "oauth"));
}

struct text convert_string(struct conversion *conversion, const struct node *string,
                           const struct place *place)
{
    const struct scope *scope = &conversion->scope;
    const char *home = environment_home(&scope->request->process.environment);
    const bool starts_at_home = site_starts_at_home(&(struct site){scope, NULL, string, place});
    struct marked_text marked = {0};
    add_shown(&marked, starts_at_home ? "${userHome}" : "");
    add_references(conversion, &marked, text_after(string->text, starts_at_home), place,
                   text_of(""));
    if (place->parent ||
        !is_one_of(text_label(place_key(place)), NAMES("cwd", "envFile", "description",
                                                       "bearer_token_env_var", "bearerTokenEnv"))) {
        hide_known(conversion->extractor, &marked);
        literals_mark_secrets(&marked, place, SUSPECT_NARROWLY);
        hide_whole_words(&marked);
    }

    struct buffer out = {0};
    for (size_t start = 0, end = 0; start < marked.bytes.size; start = end) {
        const char state = marked.states.data[start];
        while (end < marked.bytes.size && marked.states.data[end] == state)
            end++;
        const struct text run = {marked.bytes.data + start, end - start};
        /* After a $, a reference would read as an escape. So that $ is written as a default. */
        if (state != EXPOSURE_UNDECIDED && text_ends_with(buffer_text(&out), "$") &&
            (state == EXPOSURE_HIDDEN || run.data[0] == '$')) {
            out.size--;
            buffer_add_string(&out, "${MCPCONF_UNSET:-$}");
        }
        if (state == EXPOSURE_HIDDEN && is_worth_extracting(run, home))
            buffer_add_string(&out, format("${%s}", extract_value(conversion->extractor,
                                                                  scope->entry->name, place, run)));
        else if (state == EXPOSURE_SHOWN)
            buffer_add(&out, run);
        else
            add_literal(&out, run, home);
    }
    return buffer_text(&out);
}
