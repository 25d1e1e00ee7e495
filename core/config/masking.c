#include "core/config/masking.h"

#include <sys/param.h>

#include "core/base/json.h"
#include "core/base/url.h"

enum {
    SHORTEST_BARE_TOKEN = 24, /* for a word of letters and digits alone */
    LONGEST_CONTEXT = 256,
};

#define SPACES " \t\n"

/* A scan sees this for each decided byte, so that a reference's value is never read as syntax. */
static const char opaque = '\x01';

struct scan {
    struct text text;
    char *states;
    const struct place *place;
    enum suspicion suspicion;
};

void marked_text_add(struct marked_text *marked, struct text text, enum exposure exposure)
{
    buffer_add(&marked->bytes, text);
    buffer_add(&marked->states, text);
    memset(marked->states.data + marked->states.size - text.size, (int)exposure, text.size);
}

enum exposure exposure_in_default_of(struct text name)
{
    return name.size > 0 && name_is_secret(name, SUSPECT_WIDELY) ? EXPOSURE_HIDDEN
                                                                 : EXPOSURE_UNDECIDED;
}

/* The argument that stands so many places before this one, or an empty text. */
static struct text argument_before(const struct place *place, size_t distance)
{
    if (!place || place->container->kind != NODE_LIST || place->index < distance)
        return text_of("");
    return place->container->members.items[place->index - distance].value->text;
}

static bool is_header_flag(struct text flag)
{
    return text_is(flag, "-H") || text_is(flag, "--header") || text_is(flag, "--headers");
}

/* What names the value at a place: its key, the flag before it, or the NAME of --headers NAME. */
static struct text name_at(const struct place *place)
{
    /* Hermes's client_cert lists a certificate, its key, and the key's passphrase. */
    if (place && place->index == 2 && text_is(place_key(place->parent), "client_cert"))
        return text_of("password");
    const struct text word = argument_before(place, 1);
    const bool is_name = word.size > 0 && text_span(word, ASCII_WORD "-.") == word.size &&
                         (word.data[0] == '-' || is_header_flag(argument_before(place, 2)));
    return is_name ? word : place_key(place);
}

bool place_suggests_secret(const struct place *place)
{
    if (name_is_secret(name_at(place), SUSPECT_WIDELY))
        return true;
    for (; place; place = place->parent)
        if (name_is_secret(place_key(place), SUSPECT_WIDELY) ||
            text_ends_with(place_key(place), "headers"))
            return true;
    return false;
}

/* AUTH_SERVER may hold a URL, and WEBHOOK_SECRET one that is secret as a whole. */
static bool is_secret_value(const struct scan *scan, struct text name, struct text value)
{
    if (scan->suspicion == SUSPECT_WIDELY)
        return name_is_secret(name, SUSPECT_WIDELY);
    const bool is_url = text_starts_with(value, "https://") || text_starts_with(value, "http://");
    return name_is_secret(name, is_url ? SUSPECT_SURELY : SUSPECT_NARROWLY) &&
           !name_is_false_alarm(name) && !value_is_harmless(value);
}

static void hide(const struct scan *scan, struct text part)
{
    char *states = scan->states + (part.data - scan->text.data);
    for (size_t i = 0; i < part.size; i++)
        if (states[i] == EXPOSURE_UNDECIDED)
            states[i] = EXPOSURE_HIDDEN;
}

static struct text after_scheme(struct text value)
{
    value = text_after(value, text_span(value, SPACES));
    if (!text_skip(&value, "Bearer ") && !text_skip(&value, "Basic "))
        text_skip(&value, "Token ");
    return value;
}

/* Punctuation that only joins references, as in ${USER}:${PASSWORD}, hides nothing. */
static void hide_value(const struct scan *scan, struct text value)
{
    const bool only_joins =
        memchr(value.data, opaque, value.size) && text_span(value, "\x01 :;,=/@.-_") == value.size;
    if (!only_joins)
        hide(scan, value);
}

/* Takes the value at the start of the text. Unless it is quoted, it ends at one of the `stops`. */
static struct text next_value(struct text rest, const char *stops)
{
    rest = after_scheme(rest);
    stops = text_skip(&rest, "\"") ? "\"" : text_skip(&rest, "'") ? "'" : stops;
    rest = after_scheme(rest);
    return text_take_before(&rest, stops);
}

static void hide_header_value(const struct scan *scan, struct text header)
{
    const struct text name = {header.data, text_span(header, TOKEN_CHARACTERS)};
    struct text value = text_after(header, name.size);
    const bool has_name = text_skip(&value, ":");
    value = after_scheme(has_name ? value : header);
    if (scan->suspicion == SUSPECT_WIDELY || (has_name && is_secret_value(scan, name, value)))
        hide_value(scan, value);
}

static void hide_userinfo(const struct scan *scan, struct text text)
{
    const struct url url = url_split(text);
    struct text userinfo = url.userinfo;
    /* A port that is no number is the start of a password with an unescaped /, ? or # in it. */
    const char *at = memrchr(text.data, '@', text.size);
    if (at && userinfo.size == 0 && text_span(url.port, ASCII_DIGITS "\x01") < url.port.size)
        userinfo = text_between(url.authority.data, at);
    if (scan->suspicion == SUSPECT_NARROWLY)
        text_take_until(&userinfo, ':');
    hide_value(scan, userinfo);
}

static void hide_query(const struct scan *scan, struct text url)
{
    struct text query = text_between(url_split(url).query.data, text_end(url));
    for (query = text_after(query, query.size > 0); query.size > 0;) {
        struct text parameter = text_take_until(&query, '&');
        const struct text name = memchr(parameter.data, '=', parameter.size)
                                     ? text_take_until(&parameter, '=')
                                     : text_of("");
        if (scan->suspicion == SUSPECT_WIDELY || is_secret_value(scan, name, parameter))
            hide_value(scan, parameter);
    }
}

/* Leaves out the NAME= of --dsn=user:password@host. */
static struct text after_name(struct text word)
{
    struct text rest = text_after(word, text_span(word, TOKEN_CHARACTERS));
    return text_skip(&rest, "=") ? rest : word;
}

static void hide_in_urls(const struct scan *scan)
{
    for (struct text rest = scan->text; rest.size > 0;) {
        const struct text word = {rest.data, text_span_until(rest, SPACES "\"")};
        const char *mark = memmem(word.data, word.size, "://", 3);
        if (mark)
            hide_userinfo(scan, text_between(mark, text_end(word)));
        else
            hide_value(scan, password_in_address(after_name(word)));
        if (mark || word.data[0] == opaque)
            hide_query(scan, word);
        rest = text_after(rest, word.size ? word.size : 1);
    }
}

/* Whether the text before a long word, or else the name of its place, shows it to be no secret. */
static bool is_public(const struct scan *scan, const char *word)
{
    const char *start = word;
    while (start > scan->text.data && word - start < LONGEST_CONTEXT &&
           !strchr(SPACES "\"'", start[-1]))
        start--;
    const struct text before = text_between(start, word);
    return scan->suspicion != SUSPECT_WIDELY &&
           (leads_to_public_word(before) ||
            (text_ends_with(before, "=")
                 ? name_is_of_identifier(before)
                 : !text_contains(before, "/") && name_is_of_identifier(name_at(scan->place))));
}

static void hide_long_runs(const struct scan *scan, struct text word)
{
    for (; word.size > 0; word = text_after(word, word.size > 0)) {
        const struct text run = text_take_before(&word, "-_");
        if (run.size >= SHORTEST_BARE_TOKEN && text_span_until(run, ASCII_DIGITS) < run.size)
            hide(scan, run);
    }
}

/* A token with no name before it, as in a URL's path or a bare argument. */
static void hide_bare_tokens(const struct scan *scan)
{
    for (struct text rest = scan->text; rest.size > 0;) {
        const struct text token = known_token_at(rest);
        const struct text word = {rest.data, MAX(token.size, text_span(rest, TOKEN_CHARACTERS))};
        const bool may_be_secret = word.size >= SHORTEST_TOKEN && !is_public(scan, word.data);
        if (token.size > 0 || (may_be_secret && word_looks_random(word)))
            hide(scan, word_after_label(word));
        else if (may_be_secret)
            hide_long_runs(scan, word);
        rest = text_after(rest, word.size ? word.size : 1);
    }
}

/* Whether more may follow the value of a NAME=value that starts the text. */
static bool has_several_parts(const struct scan *scan, struct text value)
{
    const struct text flag = argument_before(scan->place, 1);
    const bool is_script =
        text_starts_with(flag, "-") && !text_starts_with(flag, "--") && text_ends_with(flag, "c");
    text_take_until(&value, ';');
    const bool is_connection_string = after_name(value).size < value.size;
    return scan->suspicion != SUSPECT_WIDELY && (is_script || is_connection_string);
}

/* Hides what follows a secret's name, as in --token=x, --token x, API_KEY=x or "token": "x". */
static void hide_after_names(const struct scan *scan)
{
    for (struct text rest = scan->text; rest.size > 0;) {
        const struct text name = {rest.data, text_span(rest, TOKEN_CHARACTERS)};
        const bool is_first = name.data == scan->text.data;
        rest = text_after(rest, name.size ? name.size : 1);
        struct text value = text_after(rest, text_span(rest, "\"'") == 1);
        const bool is_in_path = !is_first && (name.data[-1] == '/' || name.data[-1] == '@');
        const bool assigns = text_skip(&value, "=") || (!is_in_path && text_skip(&value, ":"));
        if (name.size == 0 || (!assigns && !(name.data[0] == '-' && text_skip(&value, " "))))
            continue;
        if (is_header_flag(name) && is_first) {
            hide_header_value(scan, value);
        } else if (is_header_flag(name) || name_is_secret(name, scan->suspicion)) {
            const bool runs_to_end = is_first && assigns && !has_several_parts(scan, value);
            value = next_value(value, runs_to_end ? "" : SPACES ";&\"'");
            if (!is_header_flag(name) && !is_secret_value(scan, name, value))
                continue;
            hide_value(scan, value);
            rest = text_between(text_end(value), text_end(rest));
        }
    }
}

struct text marked_text_shown(const struct marked_text *marked)
{
    struct buffer result = {0};
    const char *states = marked->states.data;
    for (size_t i = 0; i < marked->bytes.size; i++)
        if (states[i] != EXPOSURE_HIDDEN)
            buffer_add_char(&result, marked->bytes.data[i]);
        else if (i == 0 || states[i - 1] != EXPOSURE_HIDDEN)
            buffer_add_string(&result, "<redacted>");
    return buffer_text(&result);
}

void literals_mark_secrets(struct marked_text *marked, const struct place *place,
                           enum suspicion suspicion)
{
    const size_t size = marked->bytes.size;
    if (size == 0)
        return;
    char *syntax = arena_copy(marked->bytes.data, size + 1);
    for (size_t i = 0; i < size; i++)
        if (marked->states.data[i] != EXPOSURE_UNDECIDED)
            syntax[i] = opaque;
    const struct scan scan = {{syntax, size}, marked->states.data, place, suspicion};

    const bool names_method = text_is(place_key(place), "auth") && text_is(scan.text, "oauth");
    if (suspicion == SUSPECT_WIDELY ? place_suggests_secret(place) && !names_method
                                    : is_secret_value(&scan, name_at(place), scan.text))
        hide_value(&scan, after_scheme(scan.text));
    if (is_header_flag(argument_before(place, 1)))
        hide_header_value(&scan, scan.text);
    hide_in_urls(&scan);
    hide_bare_tokens(&scan);
    hide_after_names(&scan);
}

struct text literals_mask(struct marked_text *marked, const struct place *place)
{
    literals_mark_secrets(marked, place, SUSPECT_WIDELY);
    return marked_text_shown(marked);
}

enum { SHORTEST_SEARCHED = 4, SEARCHED_BYTES = 131072, SHOWN_BYTES = 300 };

static void add_form(struct redactor *redactor, struct text value)
{
    if (value.size >= SHORTEST_SEARCHED)
        table_put(&redactor->values, value, redactor);
}

/* A program may echo a secret escaped for JSON or for a URL, or only one of its lines. */
void redactor_add(struct redactor *redactor, struct text value)
{
    if (value.size > SEARCHED_BYTES)
        return;
    add_form(redactor, text_of(url_escape(value)));
    if (text_is_utf8(value)) {
        const struct text quoted = text_of(json_line(json_from_text(value)));
        add_form(redactor, (struct text){quoted.data + 1, quoted.size - 2});
    }
    while (value.size > 0)
        add_form(redactor, text_trim(text_take_until(&value, '\n')));
}

void redactor_add_hidden(struct redactor *redactor, struct marked_text marked)
{
    for (size_t start = 0, end = 0; start < marked.bytes.size; start = ++end) {
        while (end < marked.bytes.size && marked.states.data[end] == EXPOSURE_HIDDEN)
            end++;
        if (end > start)
            redactor_add(redactor, (struct text){marked.bytes.data + start, end - start});
    }
}

bool redactor_finds(const struct redactor *redactor, struct text text)
{
    for (void *at = table_first(&redactor->values); at; at = table_next(&redactor->values, at))
        if (memmem(text.data, text.size, table_key(at).data, table_key(at).size))
            return true;
    return false;
}

const char *redacted_tail(const struct redactor *redactor, struct text said)
{
    said = text_trim(said);
    said = text_after(said, said.size > SEARCHED_BYTES ? said.size - SEARCHED_BYTES : 0);
    struct marked_text marked = {0};
    marked_text_add(&marked, said, EXPOSURE_UNDECIDED);
    for (void *at = table_first(&redactor->values); at; at = table_next(&redactor->values, at)) {
        const struct text value = table_key(at);
        for (const char *found = said.data;
             said.size > 0 &&
             (found = memmem(found, (size_t)(text_end(said) - found), value.data, value.size));
             found++)
            memset(marked.states.data + (found - said.data), EXPOSURE_HIDDEN, value.size);
    }
    literals_mark_secrets(&marked, NULL, SUSPECT_NARROWLY);

    struct buffer line = {0};
    for (struct text rest = marked_text_shown(&marked); rest.size > 0;) {
        const struct text part = text_trim(text_take_until(&rest, '\n'));
        buffer_format(&line, "%s%s", line.size > 0 && part.size > 0 ? " | " : "",
                      text_string(part));
    }
    struct text shown = buffer_text(&line);
    const bool is_cut = shown.size > SHOWN_BYTES;
    shown = text_after(shown, is_cut ? shown.size - SHOWN_BYTES : 0);
    while (shown.size > 0 && ((unsigned char)shown.data[0] & 0xc0) == 0x80)
        shown = text_after(shown, 1);
    return format("%s%s", is_cut ? "..." : "", printable(shown.data));
}
