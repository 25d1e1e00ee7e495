#include "core/oauth/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include "core/oauth/protocol.h"
#include "core/system/child.h"
#include "core/system/io.h"

/* A pasted address may be in quotes or angle brackets, or be the query alone. */
static struct text query_of(struct text address)
{
    address = text_trim(address);
    if (text_skip(&address, "'") || text_skip(&address, "\"") || text_skip(&address, "<"))
        address.size -= address.size > 0;
    if (text_contains(address, "?"))
        text_take_until(&address, '?');
    return text_take_until(&address, '#');
}

/* NULL if the name is missing or repeated, or its value is malformed. */
static const char *parameter(struct text query, const char *name)
{
    const string_list values = form_values(query, name);
    return values.count == 1 ? values.items[0] : NULL;
}

/* Another issuer's error text is not shown, as it could tell the user anything (RFC 9207). */
struct callback callback_parse(struct text address, const struct callback_expectation *expected)
{
    static const struct redactor no_secrets;
    const struct text query = query_of(address);
    const char *issuer = parameter(query, "iss"), *error = parameter(query, "error"),
               *code = parameter(query, "code");
    if (!strings_equal(parameter(query, "state"), expected->state))
        return (struct callback){0};
    if ((expected->requires_issuer || form_values(query, "iss").count > 0) &&
        !(issuer && is_one_of(issuer, NAMES(expected->issuer, expected->other_issuer))))
        return (struct callback){
            NULL, "the browser's answer does not name the authorization server that was asked; "
                  "if it never does, leave the login to each client with `bridge: false`"};
    if (error)
        return (struct callback){
            NULL, format("the authorization server said no: %s",
                         error_label(error, parameter(query, "error_description"), &no_secrets))};
    return code && code[0] ? (struct callback){code}
                           : (struct callback){NULL, "the browser's answer has no code"};
}

struct text callback_target(struct text request_line, struct text path)
{
    const bool is_get = text_skip(&request_line, "GET ");
    const struct text target = text_take_until(&request_line, ' ');
    const struct text requested = {target.data, text_span_until(target, "?")};
    return is_get && text_equals(requested, path.size > 0 ? path : text_of("/")) ? target
                                                                                 : text_of("");
}

/* A browser opens spare connections and leaves them idle, so several are read at once. */
enum { FAMILIES = 2, MOST_CONNECTIONS = 16, LIMIT_LINE_BYTES = 65536, WAIT_MINUTES = 10 };

/*
 * A listener's inputs are stdin, a listening socket for each IP family, and then the browser's
 * connections.
 */
enum { PASTE, FIRST_SOCKET, FIRST_CONNECTION = FIRST_SOCKET + FAMILIES };
enum { INPUTS = FIRST_CONNECTION + MOST_CONNECTIONS };

struct listener_input {
    int *fd;
    struct buffer line;
};

/* A port of 0 is replaced by the one that the kernel chose. */
static int listen_on(const char *host, unsigned *port, int *fd)
{
    const struct addrinfo hints = {AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(host, format("%u", *port), &hints, &found) != 0)
        return -EADDRNOTAVAIL;
    /* Both families have the port in the same place. */
    struct sockaddr_in6 bound = {0};
    *fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool listens =
        *fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*fd, found->ai_addr, found->ai_addrlen) == 0 && listen(*fd, MOST_CONNECTIONS) == 0 &&
        getsockname(*fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) == 0;
    const int error = listens ? 0 : -errno;
    freeaddrinfo(found);
    if (listens)
        *port = ntohs(bound.sin6_port);
    else
        arena_close(fd);
    return error;
}

/* A browser may take localhost for either family, but a machine need not have IPv6. */
static int listen_for(struct text host, unsigned *port, const struct listener_input *sockets)
{
    if (text_skip(&host, "["))
        return listen_on(text_string(text_take_until(&host, ']')), port, sockets[0].fd);
    if (text_span(host, ASCII_DIGITS) > 0)
        return listen_on(text_string(host), port, sockets[0].fd);
    const int error = listen_on("127.0.0.1", port, sockets[0].fd);
    if (error < 0 || listen_on("::1", port, sockets[1].fd) != -EADDRINUSE)
        return error;
    arena_close(sockets[0].fd);
    return -EADDRINUSE;
}

const char *listener_open(struct listener *listener, const char *redirect_uri)
{
    struct url url;
    if (!url_parse(text_of(redirect_uri), &url))
        return "oauth.redirect_uri is not a valid URL";
    listener->uri = redirect_uri;
    listener->deadline = clock_seconds() + WAIT_MINUTES * 60;
    listener->inputs = arena_alloc(INPUTS * sizeof *listener->inputs);
    for (size_t i = 0; i < INPUTS; i++)
        listener->inputs[i].fd = arena_fd();
    /* A job in the background would be stopped for reading its terminal. */
    if (!isatty(STDIN_FILENO) || has_terminal())
        *listener->inputs[PASTE].fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!text_is_any_case(url.scheme, "http") || !url_is_loopback(&url))
        return NULL;
    unsigned port = url.port.size > 0 ? url_port(&url) : 0;
    const int error = listen_for(url.host, &port, &listener->inputs[FIRST_SOCKET]);
    if (error < 0)
        return format("cannot listen at %s: %s; end the program that has that port, or change "
                      "oauth.redirect_uri",
                      text_string(url.authority), strerrordesc_np(-error));
    listener->uri = format("http://%s:%u%s", text_string(url.host), port, url.path.data);
    listener->is_bound = true;
    return NULL;
}

/* When all places are taken, the oldest connection gives way. */
static void accept_connection(struct listener *listener, int socket)
{
    const int fd = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    struct listener_input *input =
        &listener->inputs[FIRST_CONNECTION + listener->accepted++ % MOST_CONNECTIONS];
    arena_close(input->fd);
    *input->fd = fd;
    input->line.size = 0;
}

/*
 * Reads one byte, so that what follows the line stays for the next poll(). Returns true at the
 * line's end.
 */
static bool read_toward_line(struct listener_input *input)
{
    char byte;
    const ssize_t size = read(*input->fd, &byte, 1);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (size <= 0 || input->line.size >= LIMIT_LINE_BYTES)
        arena_close(input->fd);
    else if (byte != '\n')
        buffer_add_char(&input->line, byte);
    return *input->fd < 0 || byte == '\n';
}

/* Closing a socket with unread input resets it, and the browser would show that for the page. */
static void respond(int *fd, const char *status, const char *page)
{
    const char *response = format("HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\n"
                                  "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n"
                                  "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                                  status, strlen(page), page);
    recv(*fd, arena_alloc(LIMIT_LINE_BYTES), LIMIT_LINE_BYTES, 0);
    send(*fd, response, strlen(response), MSG_NOSIGNAL);
    arena_close(fd);
}

static struct callback serve(const struct listener *listener, const struct listener_input *input)
{
    const struct arena_mark before = arena_mark();
    const struct text path = url_split(text_of(listener->uri)).path;
    const struct callback answer =
        callback_parse(callback_target(buffer_text(&input->line), path), &listener->expected);
    if (answer.code)
        respond(input->fd, "200 OK", "mcpconf has your answer. You can close this tab.\n");
    else if (answer.failure)
        respond(input->fd, "400 Bad Request", "The login failed. The terminal says why.\n");
    else
        respond(input->fd, "404 Not Found", "This is not the login that mcpconf waits for.\n");
    if (!answer.code && !answer.failure)
        arena_rewind(before);
    return answer;
}

struct callback listener_wait(struct listener *listener)
{
    while (listener->is_bound || *listener->inputs[PASTE].fd >= 0) {
        struct pollfd polled[INPUTS];
        for (size_t i = 0; i < INPUTS; i++)
            polled[i] = (struct pollfd){*listener->inputs[i].fd, POLLIN};
        if (deadline_has_passed(listener->deadline))
            return (struct callback){NULL, format("no answer came in %d minutes", WAIT_MINUTES)};
        poll(polled, INPUTS, deadline_milliseconds(listener->deadline));
        struct listener_input *paste = &listener->inputs[PASTE];
        if (polled[PASTE].revents && read_toward_line(paste)) {
            const struct text pasted = text_trim(buffer_text(&paste->line));
            paste->line.size = 0;
            if (pasted.size > 0)
                return callback_parse(pasted, &listener->expected);
        }
        for (size_t i = FIRST_CONNECTION; i < INPUTS; i++) {
            struct listener_input *input = &listener->inputs[i];
            const struct callback answer = polled[i].revents && read_toward_line(input)
                                               ? serve(listener, input)
                                               : (struct callback){0};
            if (answer.code || answer.failure)
                return answer;
        }
        for (size_t i = FIRST_SOCKET; i < FIRST_CONNECTION; i++)
            if (polled[i].revents)
                accept_connection(listener, polled[i].fd);
    }
    return (struct callback){.failure = "the input ended before an address was pasted"};
}
