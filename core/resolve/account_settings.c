/* What in an entry could choose an account. identity.h declares it. */
#include "core/resolve/identity.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/base/url.h"

/*
 * A local server's command line is read to tell what it is given from what merely starts it.
 *
 * Most servers are started by a runner, such as npx, uvx or docker, whose switches and sub-commands
 * come first, followed by a package, script or image. We know the runners' switches, but not a
 * server's own. So among a server's words, any that follows a flag is taken for that flag's value.
 */
struct argument {
    struct text flag; /* It is empty for a word that stands alone. */
    struct text value;
    bool is_passed_variable; /* It is the NAME of `docker run -e NAME`. */
};

/* Each list is for patterns_match(). */
static const struct runner {
    const char *const *programs;
    const char *const *switches;      /* its sub-commands too */
    const char *const *package_flags; /* Their values name code to install. */
    bool is_container_engine;         /* Each of its other flags takes a value. */
} runners[] = {
    {NAMES("npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun"),
     NAMES("exec", "dlx", "run", "x", "-y", "--yes", "-q", "--quiet", "--silent", "--bun",
           "--no-install", "--offline", "--prefer-*"),
     NAMES("-p", "--package")},
    {NAMES("uvx", "uv", "pipx"),
     NAMES("tool", "run", "-q", "--quiet", "-m", "--isolated", "--frozen", "--offline", "--refresh",
           "--native-tls", "--no-cache", "--no-project"),
     NAMES("--from", "--with", "--spec", "--python", "-p")},
    {NAMES("node", "nodejs", "tsx", "deno"),
     NAMES("run", "-A", "--allow-all", "--allow-env", "--allow-net", "--allow-read",
           "--no-warnings", "--enable-source-maps")},
    {NAMES("python*"), NAMES("-u", "-m")},
    {NAMES("java"), NAMES("-jar", "-X*")},
    {NAMES("go", "dotnet"), NAMES("run")},
    {NAMES("sh", "bash", "zsh", "ruby", "php", "env", "sudo")},
    {NAMES("docker", "podman", "nerdctl"),
     NAMES("container", "compose", "run", "exec", "-[dit]", "-[dit][dit]", "-[dit][dit][dit]", "-T",
           "-q", "--rm", "--init", "--interactive", "--tty", "--quiet", "--read-only",
           "--privileged"),
     NAMES("--pull", "--platform"), true},
};

static const struct runner *runner_named(struct text command)
{
    for (size_t i = 0; i < COUNT_OF(runners); i++)
        if (patterns_match(runners[i].programs, path_basename(text_string(command))))
            return &runners[i];
    return NULL;
}

static bool is_flag(struct text word)
{
    return text_starts_with(word, "-") && !text_is(word, "--");
}

/*
 * Whether the word is a letter with its value attached, as in -hdb.example. In a server's words
 * only punctuation tells that from a long flag such as -verbose. A container engine has no such
 * flags.
 */
static bool has_attached_value(struct text word, bool is_of_engine)
{
    const struct text rest = text_slice(word, 2, word.size);
    if (text_starts_with(word, "--") || rest.size == 0 || rest.data[0] == '=')
        return false;
    return is_of_engine || text_span(rest, ASCII_WORD "-") < text_span_until(rest, "=");
}

/* Reads a flag with its value, or a lone word, and moves past it. A switch gets no value. */
static struct argument take_argument(const text_list *words, size_t *at, bool is_of_engine)
{
    struct text word = words->items[(*at)++];
    if (!is_flag(word))
        return (struct argument){text_of(""), word};
    /* An engine's switches may stand in the same word, as in -ie NAME. */
    if (is_of_engine && text_span(text_after(word, 1), "dit") > 0)
        word = text_of(format("-%s", text_string(text_after(word, text_span(word, "-dit")))));
    if (has_attached_value(word, is_of_engine))
        return (struct argument){text_slice(word, 0, 2), text_after(word, 2)};
    struct text value = word;
    const struct text flag = text_take_until(&value, '=');
    if (flag.size == word.size && *at < words->count && !text_starts_with(words->items[*at], "-"))
        value = words->items[(*at)++];
    return (struct argument){flag, value};
}

/*
 * Reads a runner's words, and returns whether a program comes next. After a flag that we do not
 * know, the next word may be its value or the program, and so all the rest counts as arguments.
 */
static bool read_runner(const struct runner *runner, const text_list *words, size_t *at,
                        struct argument *arguments)
{
    while (*at < words->count) {
        const struct text word = words->items[*at];
        if (text_is(word, "--") || patterns_match(runner->switches, word)) {
            ++*at;
            continue;
        }
        if (!is_flag(word) && !text_starts_with(text_after(word, text_span(word, ASCII_WORD)), "="))
            return true;
        struct argument argument = take_argument(words, at, runner->is_container_engine);
        if (patterns_match(runner->package_flags, argument.flag) || argument.value.size == 0)
            continue;
        argument.is_passed_variable =
            runner->is_container_engine &&
            (text_is(argument.flag, "-e") || text_is(argument.flag, "--env")) &&
            text_span(argument.value, ASCII_WORD) == argument.value.size;
        arguments[*at - 1] = argument;
        if (!runner->is_container_engine && !text_contains(word, "="))
            return false;
    }
    return false;
}

/* Gives an argument for each word. It is empty for a runner, the program, and a flag. */
static const struct argument *arguments_in(const text_list *words)
{
    struct argument *arguments = arena_alloc(words->count * sizeof *arguments);
    size_t at = 0;
    /* One runner may start another, as in `sudo docker run` or `uv run python`. */
    while (at < words->count) {
        const struct runner *runner = runner_named(words->items[at++]);
        if (!runner || !read_runner(runner, words, &at, arguments))
            break;
    }
    while (at < words->count) {
        const struct argument argument = take_argument(words, &at, false);
        arguments[at - 1] = argument;
    }
    return arguments;
}

/* Few commands pass any, and a config may have a hundred thousand, so `before` is rewound then. */
static text_list variables_passed_in(const text_list *words, struct arena_mark before)
{
    const struct argument *arguments = arguments_in(words);
    text_list names = {0};
    for (size_t i = 0; i < words->count; i++)
        if (arguments[i].is_passed_variable)
            *VECTOR_ADD(&names) = arguments[i].value;
    if (names.count == 0)
        arena_rewind(before);
    return names;
}

text_list variables_passed_by(const struct server *server)
{
    const struct value *args = server_value(server, ROLE_ARGS);
    if (!args)
        return (text_list){0};
    const struct arena_mark before = arena_mark();
    text_list words = {0};
    *VECTOR_ADD(&words) = value_text(server_value(server, ROLE_COMMAND), POLICY_REVEAL);
    FOR_EACH(word, &args->members)
        *VECTOR_ADD(&words) = value_text(word, POLICY_REVEAL);
    return variables_passed_in(&words, before);
}

text_list variables_passed_by_entry(const struct entry *entry)
{
    const struct arena_mark before = arena_mark();
    text_list words = {0}, names = {0};
    *VECTOR_ADD(&words) = node_text(node_get(entry->node, "command"));
    FOR_EACH_MEMBER(word, node_get(entry->node, "args"))
        *VECTOR_ADD(&words) = node_text(word->value);
    const text_list passed = variables_passed_in(&words, before);
    FOR_EACH(name, &passed)
        if (!node_get(node_get(entry->node, "env"), text_string(*name)))
            *VECTOR_ADD(&names) = *name;
    return names;
}

/* In an outline, this stands for whatever a reference gives. */
#define REFERENCE "\x01"

/*
 * Gives the text of a value that is the same in every profile. The user's home becomes "~", the
 * workspace becomes ".", and any other reference becomes REFERENCE.
 */
static struct text outline_of(const struct value *value, const char *user_home)
{
    struct buffer outline = {0};
    const piece_list pieces = value_pieces(value);
    FOR_EACH(piece, &pieces) {
        if (piece->origin == ORIGIN_TEXT || piece->origin == ORIGIN_SEPARATOR)
            buffer_add(&outline, piece->text);
        else if (piece->origin == ORIGIN_WORKSPACE)
            buffer_add_string(&outline, ".");
        else if (piece->origin == ORIGIN_HOME ||
                 (piece->origin == ORIGIN_ENVIRONMENT && variable_describes_machine(piece->name) &&
                  path_is_within(text_string(piece->text), user_home)))
            buffer_add_string(&outline, "~");
        else
            buffer_add_string(&outline, REFERENCE);
    }
    return buffer_text(&outline);
}

/* Whether a variable, header or flag of this name only tunes a server, whatever its value. */
static bool is_tuning_name(struct text name)
{
    /* Of the machine's variables, these few choose an account when an entry overrides them. */
    const char *const *personal =
        NAMES("*HOME", "XDG_*", "MCPCONF_*", "USER", "LOGNAME", "HOSTNAME", "PWD");
    return (variable_describes_machine(name) && !patterns_match(personal, name)) ||
           patterns_match(NAMES("*log?level", "*loglevel", "*log?format", "rust_log", "debug",
                                "*timeout*", "max[-_]*", "*_max_*", "*transport", "*toolsets",
                                "node_env", "region", "accept", "content-type", "user-agent",
                                "*-version"),
                          text_after(name, text_span(name, "-")));
}

static bool is_within_workspace(struct text path)
{
    return (text_is(path, ".") || text_starts_with(path, "./") || text_starts_with(path, ".:")) &&
           !text_contains(path, "..") && !text_contains(path, "~");
}

/* Whether the value of a variable, header or flag is harmless. */
static bool is_harmless(struct text name, struct text value)
{
    value = text_trim(value);
    const char *const *numbered = NAMES("*id", "*db", "*database", "*index", "*project", "*org",
                                        "*tenant", "*account", "*team", "*user");
    const bool is_digit_switch =
        (text_is(value, "0") || text_is(value, "1")) && !patterns_match(numbered, name);
    return text_span(value, REFERENCE ":, ") == value.size || is_digit_switch ||
           is_within_workspace(value) || is_tuning_name(name) ||
           patterns_match(NAMES("bearer " REFERENCE, "basic " REFERENCE, "token " REFERENCE),
                          value) ||
           patterns_match(NAMES("true", "false", "yes", "no", "on", "off", "none", "auto", "trace",
                                "debug", "info", "warn", "warning", "error", "critical", "silent",
                                "stdio", "json"),
                          value);
}

static bool is_under_home(struct text word, const char *user_home)
{
    return text_starts_with(word, "~") || path_is_within(text_string(word), user_home);
}

/* A flag's value may be a setting in its turn, as in -e LOG=debug or --header "X-Key: ${KEY}". */
static bool is_harmless_argument(const struct argument *argument, const char *user_home)
{
    const bool is_header = text_is(argument->flag, "--header") || text_is(argument->flag, "-H");
    const struct text name = {argument->value.data, text_span(argument->value, ASCII_WORD "-")};
    struct text inner = text_after(argument->value, name.size);
    if (name.size > 0 && text_skip(&inner, is_header ? ":" : "="))
        return is_harmless(name, inner);
    if (argument->is_passed_variable || is_harmless(argument->flag, argument->value))
        return true;
    /* A word that stands alone counts if it is an address, or a path that leaves the workspace. */
    return argument->flag.size == 0 && !is_under_home(argument->value, user_home) &&
           text_span_until(argument->value, ":@=") == argument->value.size &&
           !text_contains(argument->value, "..");
}

static void add_arguments(account_setting_list *found, const struct server *server,
                          const char *user_home)
{
    const struct value *args = server_value(server, ROLE_ARGS);
    text_list words = {0};
    *VECTOR_ADD(&words) = outline_of(server_value(server, ROLE_COMMAND), user_home);
    FOR_EACH(word, &args->members)
        *VECTOR_ADD(&words) = outline_of(word, user_home);
    const struct argument *arguments = arguments_in(&words) + 1;
    for (size_t i = 0; i < args->members.count; i++) {
        const struct value *word = &args->members.items[i];
        const struct text flag = arguments[i].flag;
        if ((arguments[i].value.size == 0 || is_harmless_argument(&arguments[i], user_home)) &&
            !value_spells_secret(word))
            continue;
        const char *name = format("args[%zu]", i);
        const bool follows_flag = flag.size > 0 && text_span(flag, ASCII_WORD "-") == flag.size &&
                                  text_equals(flag, words.items[i]);
        *VECTOR_ADD(found) =
            (struct account_setting){name, follows_flag ? text_label(flag) : name, word};
    }
}

/* A server's host and path say which service it is. A user or a query says whose data. */
static bool is_harmless_url(struct text outline)
{
    const struct url url = url_split(outline);
    for (struct text query = text_after(url.query, url.query.size > 0); query.size > 0;) {
        struct text value = text_take_until(&query, '&');
        const struct text name = text_take_until(&value, '=');
        if (!is_harmless(name, value))
            return false;
    }
    return is_harmless(text_of(""), url.userinfo);
}

static bool has_path_under_home(const struct value *value, const char *user_home)
{
    FOR_EACH(member, &value->members)
        if (has_path_under_home(member, user_home))
            return true;
    return is_under_home(outline_of(value, user_home), user_home);
}

static bool is_harmless_part(const struct part *part, const char *user_home)
{
    if (part->role == ROLE_COMMAND || part->role == ROLE_REMARK)
        return true;
    if (part->role == ROLE_HEADERS_HELPER || part->role == ROLE_CLIENT_CERT ||
        value_spells_secret(part->value))
        return false;
    return part->role == ROLE_URL ? is_harmless_url(outline_of(part->value, user_home))
                                  : !has_path_under_home(part->value, user_home);
}

account_setting_list account_settings_of(const struct server *server, const char *user_home)
{
    account_setting_list found = {0};
    FOR_EACH(part, &server->parts) {
        if (!role_traits(part->role)->may_repeat && part != server_part(server, part->role))
            continue;
        if (part->role == ROLE_ARGS) {
            add_arguments(&found, server, user_home);
        } else if (part->role == ROLE_ENV || part->role == ROLE_HEADERS) {
            FOR_EACH(member, &part->value->members)
                if (!is_harmless(member->key, outline_of(member, user_home)))
                    *VECTOR_ADD(&found) = (struct account_setting){
                        format("%s.%s", part_label(part), text_label(member->key)),
                        text_label(member->key), member};
        } else if (!is_harmless_part(part, user_home)) {
            *VECTOR_ADD(&found) =
                (struct account_setting){part_label(part), part_label(part), part->value};
        }
    }
    return found;
}
