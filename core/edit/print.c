#include "core/edit/print.h"

#include "core/base/json.h"
#include "core/parse/formats.h"

enum { INDENT = 2 };

/* YAML allows U+FFFE and U+FFFF only as escapes. Their UTF-8 is EF BF BE and EF BF BF. */
static const char *escape_noncharacter(struct text text, size_t index)
{
    for (size_t back = 0; back < 3 && back <= index; back++) {
        const struct text character = text_after(text, index - back);
        if (text_starts_with(character, "\ufffe"))
            return back == 0 ? "\\ufffe" : "";
        if (text_starts_with(character, "\uffff"))
            return back == 0 ? "\\uffff" : "";
    }
    return NULL;
}

/* A string as YAML: unquoted where that is certainly safe, and else as JSON writes it. */
static const char *scalar(struct text text, bool is_in_brackets)
{
    const bool has_safe_characters =
        text.size > 0 && text_span(text, ASCII_WORD "/.~$") > 0 && !text_ends_with(text, ":") &&
        text_span(text, is_in_brackets ? ASCII_WORD "/.~@=+-" : ASCII_WORD "/.~@=+-:${}") ==
            text.size;
    if (has_safe_characters && yaml_reads_as_string(text))
        return text_string(text);
    const struct text json = json_printable(text_of(json_line(json_from_text(text))));
    return text_escaped(json, escape_noncharacter).data;
}

static const char *flow_value(const struct node *value);

static const char *flow_member(const struct node *container, struct text key,
                               const struct node *value)
{
    return container->kind == NODE_LIST ? flow_value(value)
                                        : format("%s: %s", scalar(key, true), flow_value(value));
}

static const char *flow_value(const struct node *value)
{
    if (value->kind == NODE_STRING)
        return scalar(value->text, true);
    /* YAML 1.1 takes JSON's 1e30 for a string: it wants a point, and a sign in the exponent. */
    if (json_is_real(value->typed) && strchr(json_line(value->typed), 'e'))
        return format("%.16e", json_real_value(value->typed));
    if (!node_is_container(value))
        return json_line(node_to_json(value, NULL, NULL));
    string_list parts = {0};
    FOR_EACH(member, &value->members)
        string_list_add(&parts, flow_member(value, member->key, member->value));
    return format(value->kind == NODE_LIST ? "[%s]" : "{%s}", join(&parts, ", "));
}

static bool is_block(const struct node *value)
{
    return value->members.count > 0 &&
           (value->kind == NODE_MAP || node_get(value->members.items[0].value, "name"));
}

static const char *block_member(enum node_kind kind, struct text key, const struct node *value,
                                int column);

static const char *block_members(const struct node *container, int column)
{
    string_list lines = {0};
    FOR_EACH(member, &container->members)
        string_list_add(&lines, block_member(container->kind, member->key, member->value, column));
    return join(&lines, format("\n%*s", column, ""));
}

static const char *block_member(enum node_kind kind, struct text key, const struct node *value,
                                int column)
{
    const int inner = column + INDENT;
    if (kind == NODE_LIST)
        return format("- %s", is_block(value) ? block_members(value, inner) : flow_value(value));
    if (is_block(value))
        return format("%s:\n%*s%s", scalar(key, false), inner, "", block_members(value, inner));
    return format("%s: %s", scalar(key, false),
                  value->kind == NODE_STRING ? scalar(value->text, false) : flow_value(value));
}

const char *print_yaml_member(const struct node *container, struct text key,
                              const struct node *value, int column)
{
    return container->is_bracketed ? flow_member(container, key, value)
                                   : block_member(container->kind, key, value, column);
}

static const char *json_scalar(const json_t *value)
{
    return json_printable(text_of(json_line(value))).data;
}

static bool takes_lines(const struct node *container)
{
    FOR_EACH(member, &container->members)
        if (container->kind == NODE_MAP || node_is_container(member->value))
            return true;
    return false;
}

static const char *json_value(const struct node *value, struct json_layout layout)
{
    if (!node_is_container(value))
        return json_scalar(node_to_json(value, NULL, NULL));
    struct json_layout inner = {0};
    if (layout.indent && value->members.count > 0 && (layout.spreads_lists || takes_lines(value)))
        inner = (struct json_layout){format("%s%s", layout.indent, layout.step), layout.step,
                                     layout.spreads_lists};
    string_list parts = {0};
    FOR_EACH(member, &value->members)
        string_list_add(&parts, print_json_member(value, member->key, member->value, inner));
    const char *members = inner.indent
                              ? format("\n%s%s\n%s", inner.indent,
                                       join(&parts, format(",\n%s", inner.indent)), layout.indent)
                              : join(&parts, ", ");
    return format(value->kind == NODE_LIST ? "[%s]" : "{%s}", members);
}

const char *print_json_member(const struct node *container, struct text key,
                              const struct node *value, struct json_layout layout)
{
    return container->kind == NODE_LIST
               ? json_value(value, layout)
               : format("%s: %s", json_scalar(json_from_text(key)), json_value(value, layout));
}
