/* Builds nodes from libyaml's events, since its own loader has no limits and no merge keys. */
#include <errno.h>
#include <stdlib.h>
#include <yaml.h>

#include "core/parse/formats.h"

#define CORE_TAG "tag:yaml.org,2002:"

/* A node with its size once aliases are expanded, so that the limits need no real expansion. */
struct subtree {
    const struct node *node;
    size_t values;
    size_t height;
};

struct yaml_builder {
    yaml_parser_t parser;
    yaml_event_t event;
    struct text text;
    size_t cursor_index; /* libyaml counts characters: this many are before the cursor */
    const char *cursor;
    const char *last_value_end;
    struct table anchors; /* name -> struct subtree */
    size_t values;
    struct fault *error;
};

enum { LONGEST_NUMBER = 64 };

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const truths[] = {"true", "True", "TRUE", "yes", "Yes",
                                     "YES",  "on",   "On",   "ON",  NULL};
static const char *const falsehoods[] = {"false", "False", "FALSE", "no",  "No",
                                         "NO",    "off",   "Off",   "OFF", NULL};

static json_t *integer_in(const char *digits)
{
    const char *magnitude = digits + strspn(digits, "+-");
    const bool is_binary = strncmp(magnitude, "0b", 2) == 0 && magnitude[2];
    char *end = NULL;
    errno = 0;
    const long long value = is_binary ? strtoll(magnitude + 2, &end, 2) : strtoll(digits, &end, 0);
    if (*end || errno)
        return NULL;
    return json_integer(is_binary && digits[0] == '-' && value > 0 ? -value : value);
}

/* YAML 1.1 wants a point, and a sign in the exponent. */
static json_t *real_in(const char *digits)
{
    const char *exponent = strpbrk(digits, "eE");
    if (!strchr(digits, '.') || digits[strspn(digits, ASCII_DIGITS "+-.eE")] ||
        (exponent && exponent[1] != '+' && exponent[1] != '-'))
        return NULL;
    char *end = NULL;
    const double value = strtod(digits, &end);
    return *end ? NULL : json_real(value);
}

/* Gives NULL also for numbers that JSON lacks, such as .inf and 1:30, so those stay text. */
static json_t *number_in(struct text text)
{
    if (text.size > LONGEST_NUMBER || text_span(text, ASCII_DIGITS "+-.") == 0)
        return NULL;
    char digits[LONGEST_NUMBER + 1] = "";
    for (size_t i = 0, size = 0; i < text.size; i++)
        if (text.data[i] != '_')
            digits[size++] = text.data[i];
    json_t *integer = integer_in(digits);
    return integer ? integer : real_in(digits);
}

/* Makes a string node the null, boolean or number that it spells: libyaml leaves that to us. */
static void assign_type(struct node *scalar)
{
    const char *spelling = scalar->text.data;
    if (is_one_of(spelling, nulls)) {
        scalar->kind = NODE_NULL;
    } else if (is_one_of(spelling, truths) || is_one_of(spelling, falsehoods)) {
        scalar->kind = NODE_BOOLEAN;
        scalar->typed = json_boolean(is_one_of(spelling, truths));
    } else if ((scalar->typed = number_in(scalar->text))) {
        scalar->kind = NODE_NUMBER;
    }
}

bool yaml_reads_as_string(struct text unquoted)
{
    struct node scalar = {NODE_STRING, .text = text_of(text_string(unquoted))};
    assign_type(&scalar);
    return scalar.kind == NODE_STRING;
}

static struct text line_numbered(struct text text, size_t index)
{
    while (index-- > 0 && text.size > 0)
        text_take_until(&text, '\n');
    return text_take_until(&text, '\n');
}

static const char *cure_for(const yaml_parser_t *parser, struct text text)
{
    const size_t index = parser->problem_mark.line;
    const struct text line = line_numbered(text, index);
    /* The parser often notices only on the next line. */
    for (size_t at = index - (index > 0); at <= index; at++)
        if (text_contains(line_numbered(text, at), "\u00a0"))
            return format("replace the no-break space on line %zu with a plain one", at + 1);
    const struct text context = text_of(parser->context ? parser->context : "");
    if (memchr(line.data, '\t', text_span(line, " \t")))
        return "indent with spaces: YAML allows no tabs there";
    if (text_starts_with(line, "<<<<<<<") || text_starts_with(line, "======="))
        return "resolve the merge conflict";
    if (text_contains(context, "flow") && text_contains(line, "${"))
        return "inside [ ] or { }, put a ${reference} in quotes";
    if (text_contains(context, "quoted") && text_contains(text_of(parser->problem), "escape"))
        return "use single quotes around a value with backslashes";
    if (text_contains(context, "quoted") || text_contains(context, "flow"))
        return format("close what was opened on line %zu, or add a missing comma",
                      parser->context_mark.line + 1);
    return "check the indentation and the space after each colon, here and on the line before; "
           "quote a value that holds \": \" or starts with @, %, *, & or !";
}

/* libyaml's own wording is safe to show: it never quotes the input, which may be a secret. */
static int describe_error(const yaml_parser_t *parser, struct text text, struct fault *error)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        arena_exhausted();
    if (parser->error == YAML_READER_ERROR) {
        const bool is_encoding = !text_is_utf8(text);
        return fault_at_offset(error, text, parser->problem_offset,
                               is_encoding ? not_utf8_cause : parser->problem,
                               is_encoding ? not_utf8_cure : "delete the invisible character here");
    }
    const yaml_mark_t at = parser->problem_mark;
    *error = (struct fault){parser->problem, cure_for(parser, text), (unsigned)at.line + 1,
                            (unsigned)at.column + 1};
    return -EBADMSG;
}

static void release_builder(void *resource)
{
    struct yaml_builder *builder = resource;
    yaml_event_delete(&builder->event);
    yaml_parser_delete(&builder->parser);
}

static int fail(const struct yaml_builder *builder, const char *cause, const char *cure)
{
    const yaml_mark_t at = builder->event.start_mark;
    *builder->error = (struct fault){cause, cure, (unsigned)at.line + 1, (unsigned)at.column + 1};
    return -EBADMSG;
}

static int next_event(struct yaml_builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return 0;
    return describe_error(&builder->parser, builder->text, builder->error);
}

/* The cursor only moves forward, so marks must come in the order of the text. */
static const char *address_of(struct yaml_builder *builder, yaml_mark_t mark)
{
    const char *end = text_end(builder->text);
    for (; builder->cursor_index < mark.index && builder->cursor < end; builder->cursor_index++)
        while (++builder->cursor < end && ((unsigned char)*builder->cursor & 0xc0) == 0x80)
            continue;
    return builder->cursor;
}

/* libyaml ends a block scalar after its trailing blank lines, which the span leaves out. */
static struct text span_from(const struct yaml_builder *builder, const char *start)
{
    return text_trim(
        text_between(start, start > builder->last_value_end ? start : builder->last_value_end));
}

static unsigned event_line(const struct yaml_builder *builder)
{
    return (unsigned)builder->event.start_mark.line + 1;
}

static int count(struct yaml_builder *builder, size_t depth, size_t values)
{
    builder->values += values;
    const char *past_limit = document_limit_passed(depth, builder->values);
    return past_limit ? fail(builder, past_limit, document_limit_cure) : 0;
}

static int read_alias(struct yaml_builder *builder, size_t depth, struct subtree *tree)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    const struct subtree *anchored = table_get(&builder->anchors, text_of(name));
    if (!anchored)
        return fail(builder, "this alias names no anchor that ends before it",
                    "define the anchor first, or quote a value that starts with *");
    *tree = *anchored;
    return count(builder, depth + tree->height, tree->values);
}

static int read_scalar(struct yaml_builder *builder, size_t depth, struct subtree *tree)
{
    const yaml_event_t *event = &builder->event;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && strcmp(tag, "!") != 0 && !text_starts_with(text_of(tag), CORE_TAG))
        return fail(builder, "this value has an unknown tag", "quote a value that starts with !");
    struct text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    text.data = text_string(text);

    struct node *scalar = node_new(NODE_STRING, event_line(builder), text);
    const bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (tag ? tag[1] && strcmp(tag, YAML_STR_TAG) != 0 && strlen(text.data) == text.size : is_plain)
        assign_type(scalar);
    *tree = (struct subtree){scalar, 1, 0};
    return count(builder, depth, 1);
}

static int read_node(struct yaml_builder *builder, size_t depth, struct subtree *tree);

static int read_child(struct yaml_builder *builder, size_t depth, struct subtree *parent,
                      const struct node **node)
{
    struct subtree child = {0};
    const int error = read_node(builder, depth, &child);
    parent->values += child.values;
    if (parent->height <= child.height)
        parent->height = child.height + 1;
    *node = child.node;
    /* An indented container has no end of its own: libyaml puts that at whatever comes next. */
    const yaml_event_type_t last = builder->event.type;
    if (error == 0 &&
        (last == YAML_SCALAR_EVENT || last == YAML_ALIAS_EVENT || child.node->is_bracketed))
        builder->last_value_end = address_of(builder, builder->event.end_mark);
    return error;
}

/* A map's own keys beat merged ones, and an earlier merged map beats a later one. */
static int merge(struct yaml_builder *builder, const struct node *from, struct node *map,
                 struct table *index, struct table *taken)
{
    if (from->kind == NODE_LIST) {
        FOR_EACH(item, &from->members)
            if (merge(builder, item->value, map, index, taken) < 0)
                return -EBADMSG;
        return 0;
    }
    if (from->kind != NODE_MAP)
        return fail(builder, "<< merges only maps", "give it an alias of a map, or a list of them");
    if (!taken->object)
        FOR_EACH(own, &map->members)
            table_put(taken, own->key, map);
    FOR_EACH(member, &from->members)
        if (!table_get(taken, member->key)) {
            table_put(taken, member->key, map);
            node_put(map, index, *member);
        }
    return 0;
}

static int read_key(struct yaml_builder *builder, size_t depth, struct text *key)
{
    const bool is_plain = builder->event.type == YAML_SCALAR_EVENT &&
                          builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    struct subtree tree = {0};
    builder->values--; /* a key is not a value */
    if (read_node(builder, depth, &tree) < 0)
        return -EBADMSG;
    if (node_is_container(tree.node))
        return fail(builder, "a key is a map or a list", "quote a value that starts with {{");
    *key = tree.node->text;
    /* YAML takes such a space for part of the key, which would move the key to another level
     * unnoticed. */
    if (is_plain && space_length(*key) > 0)
        return fail(builder, "this line is indented with a no-break or other special space",
                    "retype the indentation with plain spaces");
    return next_event(builder);
}

static int read_map(struct yaml_builder *builder, size_t depth, struct node *map,
                    struct subtree *tree)
{
    struct table index = {0};
    struct table taken = {0};
    while (next_event(builder) == 0) {
        if (builder->event.type == YAML_MAPPING_END_EVENT)
            return 0;
        const bool may_merge =
            builder->event.type == YAML_SCALAR_EVENT && builder->event.data.scalar.plain_implicit;
        struct member member = {.line = event_line(builder)};
        const char *start = address_of(builder, builder->event.start_mark);
        if (read_key(builder, depth, &member.key) < 0 ||
            read_child(builder, depth, tree, &member.value) < 0)
            break;
        member.span = span_from(builder, start);
        if (may_merge && text_is(member.key, "<<")) {
            if (merge(builder, member.value, map, &index, &taken) < 0)
                break;
            continue;
        }
        node_put(map, &index, member);
        if (taken.object)
            table_put(&taken, member.key, map);
    }
    return -EBADMSG;
}

static int read_list(struct yaml_builder *builder, size_t depth, struct node *list,
                     struct subtree *tree)
{
    while (next_event(builder) == 0) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        struct member item = {.line = event_line(builder)};
        const char *start = address_of(builder, builder->event.start_mark);
        if (read_child(builder, depth, tree, &item.value) < 0)
            break;
        item.span = span_from(builder, start);
        node_add(list, item);
    }
    return -EBADMSG;
}

static int read_container(struct yaml_builder *builder, size_t depth, struct subtree *tree)
{
    const bool is_map = builder->event.type == YAML_MAPPING_START_EVENT;
    struct node *node = node_new(is_map ? NODE_MAP : NODE_LIST, event_line(builder), text_of(""));
    node->is_bracketed = is_map
                             ? builder->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                             : builder->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    *tree = (struct subtree){node, 1, 1};
    if (count(builder, depth + 1, 1) < 0)
        return -EBADMSG;
    return (is_map ? read_map : read_list)(builder, depth + 1, node, tree);
}

static int read_node(struct yaml_builder *builder, size_t depth, struct subtree *tree)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(builder, depth, tree);
    const bool is_scalar = event->type == YAML_SCALAR_EVENT;
    const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    const char *anchor = name ? text_string(text_of((const char *)name)) : NULL;
    const int error = (is_scalar ? read_scalar : read_container)(builder, depth, tree);
    if (error == 0 && anchor)
        table_put(&builder->anchors, text_of(anchor), arena_copy(tree, sizeof *tree));
    return error;
}

/* Empty documents, as a stray "---" makes, are passed over. */
static int read_stream(struct yaml_builder *builder, const struct node **root)
{
    const struct node *found = node_new(NODE_NULL, 1, text_of(""));
    while (next_event(builder) == 0) {
        if (builder->event.type == YAML_STREAM_END_EVENT) {
            *root = found;
            return 0;
        }
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (next_event(builder) < 0)
            break;
        if (builder->event.type == YAML_SCALAR_EVENT && builder->event.data.scalar.length == 0)
            continue;
        if (found->kind != NODE_NULL)
            return fail(builder, "the file holds a second document", "remove the --- before this");
        struct subtree tree = {0};
        if (read_node(builder, 0, &tree) < 0)
            break;
        found = tree.node;
    }
    return -EBADMSG;
}

int yaml_parse(struct text text, const struct node **root, struct fault *error)
{
    struct yaml_builder *builder = arena_resource(sizeof *builder, release_builder);
    builder->text = text;
    builder->cursor = builder->last_value_end = text.data;
    builder->error = error;
    if (!yaml_parser_initialize(&builder->parser)) {
        builder->parser = (yaml_parser_t){0};
        arena_exhausted();
    }
    yaml_parser_set_encoding(&builder->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&builder->parser, (const unsigned char *)text.data, text.size);
    const int result = read_stream(builder, root);
    release_builder(builder);
    return result;
}
