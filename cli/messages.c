#include "cli/messages.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/findings.h"
#include "core/base/json.h"
#include "core/state/sessions.h"

enum exit_status complain_line(const char *message)
{
    fprintf(stderr, "mcpconf: %s\n", printable(message));
    return STATUS_FAILED;
}

enum exit_status complain_of_file(const char *path, struct fault fault)
{
    return complain("cannot change %s: %s; %s",
                    position_label((struct position){path, fault.line, fault.column}), fault.cause,
                    fault.cure);
}

void say_line(const char *message)
{
    puts(printable(message));
}

void tell_line(const char *message)
{
    fprintf(stderr, "%s\n", printable(message));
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
    const char *terminal = getenv("TERM");
    const bool is_unwanted =
        (no_colour && no_colour[0]) || (terminal && strcmp(terminal, "dumb") == 0);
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
