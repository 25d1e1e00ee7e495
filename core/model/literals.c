#include "core/model/literals.h"

#include "core/base/url.h"

#include <ctype.h>

enum { SHORTEST_BARE_TOKEN = 24 };

#define ALPHANUMERIC ASCII_UPPER ASCII_LOWER ASCII_DIGITS
#define SPACES " \t\n"

/* Stands in for shown bytes while scanning, so that they are never taken for syntax. */
static const char opaque = '\x01';

struct scan {
    struct text text;
    char *states;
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

/* The flag before this argument, if it is one that takes the argument as its value. */
static struct text flag_before(const struct place *place)
{
    if (!place || place->container->kind != NODE_LIST || place->index == 0)
        return text_of("");
    const struct text word = place->container->members.items[place->index - 1].value->text;
    const bool is_flag =
        text_starts_with(word, "-") && text_span(word, ASCII_WORD "-.") == word.size;
    return is_flag ? word : text_of("");
}

static bool is_header_flag(struct text flag)
{
    return text_is(flag, "-H") || text_is(flag, "--header") || text_is(flag, "--headers");
}

static bool is_secret_place(const struct place *place, enum suspicion suspicion)
{
    if (suspicion == SUSPECT_NARROWLY)
        return name_is_secret(flag_before(place), SUSPECT_NARROWLY) ||
               name_is_secret(place_key(place), SUSPECT_NARROWLY);
    if (name_is_secret(flag_before(place), SUSPECT_WIDELY))
        return true;
    for (; place; place = place->parent)
        if (name_is_secret(place_key(place), SUSPECT_WIDELY) ||
            text_ends_with(place_key(place), "headers"))
            return true;
    return false;
}

bool place_suggests_secret(const struct place *place)
{
    return is_secret_place(place, SUSPECT_WIDELY);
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

/* Hides the value that starts here, and returns what follows it. */
static struct text hide_next_value(const struct scan *scan, struct text rest, bool runs_to_end)
{
    rest = after_scheme(rest);
    const char *stops = runs_to_end ? "" : SPACES ";&\"'";
    if (text_skip(&rest, "\""))
        stops = "\"";
    else if (text_skip(&rest, "'"))
        stops = "'";
    rest = after_scheme(rest);
    const struct text value = {rest.data, text_span_until(rest, stops)};
    hide_value(scan, value);
    return text_after(rest, value.size);
}

static void hide_header_value(const struct scan *scan, struct text header)
{
    const size_t name_size = text_span(header, ASCII_WORD "-");
    const bool has_name = text_starts_with(text_after(header, name_size), ":");
    if (scan->suspicion == SUSPECT_WIDELY ||
        name_is_secret((struct text){header.data, name_size}, SUSPECT_NARROWLY))
        hide_value(scan, after_scheme(text_after(header, has_name ? name_size + 1 : 0)));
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
        if (scan->suspicion == SUSPECT_WIDELY || name_is_secret(name, SUSPECT_NARROWLY))
            hide_value(scan, parameter);
    }
}

static void hide_in_urls(const struct scan *scan)
{
    for (struct text rest = scan->text; rest.size > 0;) {
        const struct text word = {rest.data, text_span_until(rest, SPACES "\"")};
        const char *mark = memmem(word.data, word.size, "://", 3);
        if (mark)
            hide_userinfo(scan, text_between(mark, text_end(word)));
        if (mark || word.data[0] == opaque)
            hide_query(scan, word);
        rest = text_after(rest, word.size ? word.size : 1);
    }
}

/* A long run of letters and digits, as in a URL's path or a bare argument. */
static void hide_bare_tokens(const struct scan *scan)
{
    for (struct text rest = scan->text; rest.size > 0;) {
        const struct text run = {rest.data, text_span(rest, ALPHANUMERIC)};
        if (run.size >= SHORTEST_BARE_TOKEN && text_span_until(run, ASCII_DIGITS) < run.size)
            hide(scan, run);
        rest = text_after(rest, run.size ? run.size : 1);
    }
}

/* --token=x, --token x, API_KEY=x, "Authorization": "x" */
static void hide_after_names(const struct scan *scan)
{
    for (struct text rest = scan->text; rest.size > 0;) {
        const struct text name = {rest.data, text_span(rest, ASCII_WORD "-")};
        const bool is_first = name.data == scan->text.data;
        rest = text_after(rest, name.size ? name.size : 1);
        struct text value = text_after(rest, text_span(rest, "\"'") == 1);
        const bool is_in_path = !is_first && (name.data[-1] == '/' || name.data[-1] == '@');
        const bool assigns = text_skip(&value, "=") || (!is_in_path && text_skip(&value, ":"));
        if (name.size == 0 || (!assigns && !(name.data[0] == '-' && text_skip(&value, " "))))
            continue;
        if (is_header_flag(name) && is_first)
            hide_header_value(scan, value);
        else if (name_is_secret(name, scan->suspicion) || is_header_flag(name))
            rest = hide_next_value(scan, value, is_first && assigns);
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
    const struct scan scan = {{syntax, size}, marked->states.data, suspicion};

    const bool names_method = text_is(place_key(place), "auth") && text_is(scan.text, "oauth");
    if (is_secret_place(place, suspicion) && !names_method)
        hide_value(&scan, after_scheme(scan.text));
    if (is_header_flag(flag_before(place)))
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
