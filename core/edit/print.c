#include "core/base/json.h"
#include "core/edit/draft.h"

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

/* As JSON writes it, except that YAML has no quotes where that is certainly safe. */
static const char *print_string(struct text text, struct layout layout)
{
    const bool has_safe_characters =
        text_span(text, ASCII_WORD "/.~$") > 0 && !text_ends_with(text, ":") &&
        text_span(text, layout.indent ? ASCII_WORD "/.~@=+-:${}" : ASCII_WORD "/.~@=+-") ==
            text.size;
    if (layout.format == DOCUMENT_YAML && has_safe_characters && yaml_reads_as_string(text))
        return text_string(text);
    const struct text json = json_printable(text_of(json_line(json_from_text(text))));
    return text_escaped(json, escape_noncharacter).data;
}

const char *print_key(struct text key, struct layout layout)
{
    return layout.format == DOCUMENT_TOML ? toml_key(key) : print_string(key, layout);
}

/* Whether the value has a line for each of its members. In YAML it then has no brackets. */
static bool takes_lines(const struct node *value, struct layout layout)
{
    if (!layout.indent || value->members.count == 0)
        return false;
    if (layout.format == DOCUMENT_YAML)
        return value->kind == NODE_MAP || node_get(value->members.items[0].value, "name");
    FOR_EACH(member, &value->members)
        if (node_is_container(member->value))
            return true;
    return value->kind == NODE_MAP || layout.spreads_lists;
}

/* A YAML block starts with the line end and indent of its first member. */
static const char *print_value(const struct node *value, struct layout layout)
{
    if (layout.format == DOCUMENT_TOML)
        return toml_value(node_to_json(value, NULL, NULL));
    if (value->kind == NODE_STRING)
        return print_string(value->text, layout);
    /* YAML 1.1 takes JSON's 1e30 for a string: it wants a point, and a sign in the exponent. */
    if (layout.format == DOCUMENT_YAML && json_is_real(value->typed) &&
        strchr(json_line(value->typed), 'e'))
        return format("%.16e", json_real_value(value->typed));
    if (!node_is_container(value))
        return json_line(node_to_json(value, NULL, NULL));
    struct layout inner = layout;
    inner.indent = takes_lines(value, layout) ? format("%s%s", layout.indent, layout.step) : NULL;
    const char *members = print_members(value, inner);
    if (inner.indent && layout.format == DOCUMENT_YAML)
        return format("\n%s%s", inner.indent, members);
    if (inner.indent)
        members = format("\n%s%s\n%s", inner.indent, members, layout.indent);
    return format(value->kind == NODE_LIST ? "[%s]" : "{%s}", members);
}

const char *print_member(enum node_kind container, struct text key, const struct node *value,
                         struct layout layout)
{
    const char *text = print_value(value, layout);
    if (container != NODE_LIST)
        return format(layout.format == DOCUMENT_TOML ? "%s = %s"
                      : text[0] == '\n'              ? "%s:%s"
                                                     : "%s: %s",
                      print_key(key, layout), text);
    const bool has_dash = layout.format == DOCUMENT_YAML && layout.indent;
    return has_dash ? format("- %s", text + strspn(text, "\n ")) : text;
}

const char *print_members(const struct node *container, struct layout layout)
{
    string_list texts = {0};
    FOR_EACH(member, &container->members)
        string_list_add(&texts, print_member(container->kind, member->key, member->value, layout));
    const char *comma = layout.format == DOCUMENT_JSON ? "," : "";
    return join(&texts, layout.indent ? format("%s\n%s", comma, layout.indent) : ", ");
}
