/* Mending an entry's command where it is given as one would type it in a shell, or for Windows. */
#include "core/base/path.h"
#include "core/clients/dialect.h"
#include "core/link/convert.h"
#include "core/parse/decode.h"
#include "core/system/child.h"

/* A line that was copied from a web page may have no-break spaces. */
static size_t blank_size(struct text text)
{
    return text_span(text, " \t\n") > 0 ? 1 : space_length(text);
}

/* The size of a ${reference} or a <placeholder> at the start, whose spaces end no word; else 1. */
static size_t unit_size(struct text text)
{
    const bool is_placeholder = text_starts_with(text, "<") && !text_starts_with(text, "< ");
    const char *close = text_starts_with(text, "${") ? "}" : is_placeholder ? ">" : "";
    const size_t inner = text_span_until(text, close);
    return inner < text.size ? inner + 1 : 1;
}

/* Takes one word off the line, without its quotes. Returns NULL if a quote is not closed. */
static const char *take_word(struct text *line)
{
    struct buffer word = {0};
    char quote = '\0';
    while (line->size > 0 && (quote || blank_size(*line) == 0)) {
        const char first = line->data[0];
        const bool is_quote = quote ? first == quote : first == '"' || first == '\'';
        if (!quote && text_starts_with(*line, "\\ "))
            *line = text_after(*line, 1);
        const size_t size = unit_size(*line);
        if (is_quote)
            quote = (char)(quote ? '\0' : first);
        else
            buffer_add(&word, (struct text){line->data, size});
        *line = text_after(*line, size);
    }
    return quote ? NULL : text_string(buffer_text(&word));
}

static bool needs_shell(struct text written)
{
    return is_one_of(text_label(written), NAMES("&&", "||", "|", ";", "&", "<", ">", ">>")) ||
           text_ends_with(written, ";") || text_starts_with(written, "2>");
}

static const char *split(struct text line, string_list *words)
{
    for (; line.size > 0; line = text_after(line, blank_size(line))) {
        const char *start = line.data, *word = take_word(&line);
        if (!word)
            return "its command has a quote that is not closed";
        if (needs_shell(text_between(start, line.data)))
            return "its command is a shell's script; add it as: mcpconf add NAME -- sh -c 'SCRIPT'";
        if (line.data > start)
            string_list_add(words, word);
    }
    return NULL;
}

static bool is_program(const char *path)
{
    const struct program_search in_its_folder = {path_parent(path)};
    return strchr(path, '/') && program_search(text_string(path_basename(path)), in_its_folder);
}

/* A path may have spaces too, so a line that starts with one must start with a program. */
static bool is_whole_line(struct text command)
{
    struct text rest = command;
    const char *first = take_word(&rest);
    if (!first || text_trim(rest).size == 0 || is_program(text_string(command)))
        return false;
    const bool is_path = strchr(first, '/') || strchr(first, '\\');
    return !is_path || strchr(first, '=') || text_span(command, "\"'") > 0 ||
           text_starts_with(text_trim(rest), "-") || is_program(first);
}

static const struct node *string_node(const char *string)
{
    return node_new(NODE_STRING, 0, text_of(string));
}

/* Returns how many of the first words were NAME=VALUE. */
static size_t move_assignments(const string_list *words, struct node *entry)
{
    size_t count = 0;
    for (; count + 1 < words->count; count++) {
        struct text value = text_of(words->items[count]);
        const struct text name = text_take_before(&value, "=");
        if (name.size == 0 || text_span(name, ASCII_WORD) < name.size || !text_skip(&value, "="))
            break;
        map_add_under(entry, "env", name, string_node(value.data));
    }
    return count;
}

static bool has_nul(struct text text)
{
    return text.size > 0 && memchr(text.data, '\0', text.size);
}

const char *command_line_mend(const struct node **entry)
{
    const struct text command = text_trim(node_text(node_get(*entry, "command")));
    if (has_nul(command))
        return "its command has a NUL character";
    string_list words = {0};
    const bool is_split = command.size > 0 && is_whole_line(command);
    const char *problem = is_split ? split(command, &words) : NULL;
    if (command.size == 0 || problem)
        return problem;
    if (!is_split)
        string_list_add(&words, text_string(command));
    FOR_EACH_MEMBER(argument, node_get(*entry, "args")) {
        if (has_nul(argument->value->text))
            return "an argument has a NUL character";
        string_list_add(&words, text_string(argument->value->text));
    }

    struct node *mended = map_copy(*entry);
    const bool is_for_windows = words.count > 2 && strings_equal(words.items[0], "cmd") &&
                                text_is_any_case(text_of(words.items[1]), "/c");
    const size_t first = is_for_windows ? 2 : move_assignments(&words, mended);
    if ((!is_split && first == 0) || words.count == 0)
        return NULL;
    struct node *arguments = node_new(NODE_LIST, 0, text_of(""));
    for (size_t i = first + 1; i < words.count; i++)
        node_add(arguments, (struct member){text_of(""), .value = string_node(words.items[i])});
    map_put_text(mended, "command", words.items[first]);
    map_put(mended, text_of("args"), arguments);
    *entry = mended;
    return NULL;
}
