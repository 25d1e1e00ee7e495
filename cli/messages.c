#include "cli/messages.h"

#include <locale.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "core/base/json.h"
#include "core/state/sessions.h"

enum exit_status complain_line(const char *message)
{
    fprintf(stderr, "mcpconf: %s\n", printable(message));
    return STATUS_FAILED;
}

void die_on(const char *failure)
{
    if (failure)
        die("%s", failure);
}

void die_on_fault(struct fault fault)
{
    if (fault.cause)
        die("%s; %s", fault.cause, fault.cure);
}

void die_of_file(const char *path, struct fault fault)
{
    if (fault.cause)
        arena_abandon((int)complain_of_file(path, fault));
}

static bool has_failed;

void complain_and_go_on(const char *message)
{
    has_failed = true;
    complain_line(message);
}

enum exit_status final_status(enum exit_status status)
{
    return status == STATUS_OK && has_failed ? STATUS_FAILED : status;
}

enum exit_status complain_of_file(const char *path, struct fault fault)
{
    return complain("cannot change %s: %s; %s",
                    position_label((struct position){path, fault.line, fault.column}), fault.cause,
                    fault.cure);
}

void print_line(FILE *stream, const char *message)
{
    fprintf(stream, "%s\n", printable(message));
}

void print_text(FILE *stream, struct text text)
{
    fwrite(text.data, 1, text.size, stream);
}

void print_json(const json_t *value)
{
    struct text printed;
    if (json_print(value, 0, &printed) < 0)
        arena_exhausted();
    print_text(stdout, json_printable(printed));
}

enum colouring colouring_for(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    const bool is_unwanted = (no_colour && no_colour[0]) || strings_equal(getenv("TERM"), "dumb");
    return !is_unwanted && isatty(fileno(stream)) ? WITH_COLOUR : WITHOUT_COLOUR;
}

bool check_session_id(const char *id)
{
    if (session_id_is_valid(id))
        return true;
    complain("\"%s\" is not a session id: use 1 to 200 bytes, with no /, control character or "
             "leading dot",
             id);
    return false;
}

enum { GAP = 2, NARROWEST = 8 };

const char *in_tone(enum tone tone, const char *text)
{
    static const char *const codes[] = {
        [TONE_HEADING] = "1", [TONE_DIM] = "2", [TONE_GOOD] = "32", [TONE_BAD] = "31"};
    const bool is_plain = tone == TONE_PLAIN || colouring_for(stdout) == WITHOUT_COLOUR;
    return is_plain ? text : format("\033[%sm%s\033[0m", codes[tone], text);
}

void columns_add(struct columns *columns, enum tone tone, const char *const *cells)
{
    struct columns_row row = {tone};
    for (; *cells && row.cells.count < MOST_COLUMNS; cells++)
        string_list_add(&row.cells, printable(*cells));
    *VECTOR_ADD(&columns->rows) = row;
}

/* The longest start of the cell that takes at most `*width` columns, which become those taken. */
static struct text fitting(const char *cell, size_t *width)
{
    struct text rest = text_of(cell);
    size_t taken = 0;
    while (rest.size > 0) {
        wchar_t character = L'?';
        const size_t size = mbrtowc(&character, rest.data, rest.size, &(mbstate_t){0});
        const size_t columns = wcwidth(character) < 0 ? 1 : (size_t)wcwidth(character);
        if (taken + columns > *width)
            break;
        taken += columns;
        rest = text_after(rest, size <= rest.size ? size : 1);
    }
    *width = taken;
    return text_between(cell, rest.data);
}

static size_t width_of(const char *cell)
{
    size_t width = SIZE_MAX;
    fitting(cell, &width);
    return width;
}

size_t terminal_width(void)
{
    struct winsize terminal;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
}

const char *or_dash(const char *value)
{
    return value && value[0] ? value : "-";
}

/* The widest column gives way first. */
static void narrow_to_terminal(size_t widths[MOST_COLUMNS])
{
    for (const size_t room = terminal_width(); room > 0;) {
        size_t start = 0, total = 0, *widest = widths;
        for (size_t i = 0; i < MOST_COLUMNS; i++) {
            start += widths[i] + GAP;
            total = widths[i] > 0 ? start - GAP : total;
            widest = widths[i] >= *widest ? &widths[i] : widest;
        }
        if (total <= room || *widest <= NARROWEST)
            return;
        --*widest;
    }
}

static const char *padded(const char *cell, size_t width)
{
    const bool is_cut = width_of(cell) > width;
    size_t taken = width - is_cut;
    const char *kept = text_string(fitting(cell, &taken));
    return format("%s%s%*s", kept, is_cut ? "\u2026" : "", (int)(width - taken - is_cut + GAP), "");
}

void columns_print(struct columns *columns)
{
    /* Cells are UTF-8 whatever the user's locale is. */
    setlocale(LC_CTYPE, "C.UTF-8");
    size_t *widths = columns->widths;
    FOR_EACH(row, &columns->rows)
        for (size_t i = 0; i < row->cells.count; i++)
            widths[i] = MAX(widths[i], width_of(row->cells.items[i]));
    narrow_to_terminal(widths);
    FOR_EACH(row, &columns->rows) {
        struct buffer line = {0};
        for (size_t i = 0; i < row->cells.count; i++)
            buffer_add_string(&line, padded(row->cells.items[i], widths[i]));
        while (text_ends_with(buffer_text(&line), " "))
            line.size--;
        puts(in_tone(row->tone, text_string(buffer_text(&line))));
        if (row->note)
            print_hanging(TONE_PLAIN, "  ", printable(row->note));
    }
    setlocale(LC_CTYPE, "C");
    columns->rows.count = 0;
}

/* As many whole words as fit, and at least one. */
static struct text first_line(const char *text, size_t width)
{
    const struct text fits = fitting(text, &width);
    const char *space = text[fits.size] ? memrchr(text, ' ', fits.size + 1) : NULL;
    return space ? text_between(text, space)
                 : (struct text){text, fits.size + strcspn(text + fits.size, " ")};
}

void print_hanging(enum tone tone, const char *head, const char *text)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    head = printable(head);
    const size_t indent = width_of(head);
    const size_t width =
        terminal_width() > indent + NARROWEST ? terminal_width() - indent : SIZE_MAX;
    for (text = printable(text); *text; head = format("%*s", (int)indent, "")) {
        const struct text line = first_line(text, width);
        puts(in_tone(tone, format("%s%s", head, text_string(line))));
        text += line.size + strspn(text + line.size, " ");
    }
    setlocale(LC_CTYPE, "C");
}

int column_widened(int width, const char *name)
{
    enum { WIDEST = 24 };
    const size_t own = strlen(name);
    return own > (size_t)width && own <= WIDEST ? (int)own : width;
}
