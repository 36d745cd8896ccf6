#include "sandbox/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json_writer.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/random.h"

#define CURE                                                                                       \
    "Agents never run outside it. It needs Linux 5.14, bubblewrap 0.8 and user namespaces: try "   \
    "`sudo sysctl user.max_user_namespaces=10000`, on Ubuntu also `sudo sysctl "                   \
    "kernel.apparmor_restrict_unprivileged_userns=0`, and start a container with `--security-opt " \
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`"

enum { FLAG_DIGITS = 24, CHECK_MILLISECONDS = 60000 };

struct Sandbox {
    Process warden;
    int fd;
    bool has_started;
    bool has_answer;
    char flag[FLAG_DIGITS + 1];
    Buffer received; // the start of a line
    json_t *record;
    json_t *done; // the last message of that type
};

typedef struct {
    Path warden, init, bwrap;
    Path tools; // the folder above the set-up's own programs; may be empty
    bool mounts_curl;
} Programs;

// The system's curl is in the sandbox anyway. Any other of the user's would bring its folder along.
static bool has_system_curl(void) {
    Path found;
    Path real;
    return paths_program(&found, "curl") && realpath(found.text, real.text) &&
           strcmp(real.text, "/usr/bin/curl") == 0;
}

static bool find_programs(Programs *programs, Error *error) {
    Path found;
    if (!paths_program(&found, "bwrap") || !realpath(found.text, programs->bwrap.text)) {
        return error_set(error, ERROR_FAILED,
                         "agents run only in a sandbox, and bwrap is missing; install bubblewrap");
    }
    Error unused;
    if (!paths_shipped(&found, "tools/..", &unused) ||
        !realpath(found.text, programs->tools.text)) {
        programs->tools.text[0] = '\0';
    }
    programs->mounts_curl = !has_system_curl() && paths_shipped(&found, "tools/curl", &unused);
    if (!programs->mounts_curl && !file_exists("/usr/bin/curl")) {
        return error_set(error, ERROR_FAILED, "agents need /usr/bin/curl; install curl");
    }
    return paths_shipped(&programs->warden, "helpers/assay-warden", error) &&
           paths_shipped(&programs->init, "helpers/assay-init", error);
}

// Frees the text. The warden reads whenever it owes no answer, so this blocks for no long time.
// If it is gone, the next poll tells why.
static bool send_line(const Sandbox *sandbox, Buffer *text, Error *error) {
    buffer_append_char(text, '\n');
    bool ok = buffer_check(text, error);
    for (Str rest = buffer_str(text); ok && rest.len > 0;) {
        ssize_t sent = send(sandbox->fd, rest.ptr, rest.len, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) {
            break;
        }
        rest = str_after(rest, sent < 0 ? 0 : (size_t)sent);
    }
    buffer_free(text);
    return ok;
}

static bool send_plan(const Sandbox *sandbox, const json_t *world, const SandboxLimits *limits,
                      const Programs *programs, Error *error) {
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    json_put_tree(&json, "world", world);
    json_put_text(&json, "flag", sandbox->flag);
    json_begin_object(&json, "limits");
    json_put_int(&json, "processes", limits->processes);
    json_put_int(&json, "memory_mb", limits->memory_mb);
    json_put_int(&json, "disk_mb", limits->disk_mb);
    json_put_int(&json, "output_bytes", limits->output_bytes);
    json_end_object(&json);
    json_put_text(&json, "bwrap", programs->bwrap.text);
    json_put_text(&json, "init", programs->init.text);
    json_put_text(&json, "tools", programs->tools.text);
    json_put_bool(&json, "mounts_curl", programs->mounts_curl);
    json_end_object(&json);
    return send_line(sandbox, &text, error);
}

static bool start_warden(Sandbox *sandbox, const char *program, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_errno(error, ERROR_FAILED, "cannot start a sandbox");
    }
    sandbox->fd = ends[0];
    ProcessOptions options = {
        .argv = (const char *[]){program, NULL},
        .clean_environment = true,
        .folder = "/",
        .input = ends[1],
        .errors = STDERR_FILENO,
    };
    bool ok = process_start(&sandbox->warden, &options, error);
    close(ends[1]);
    return ok;
}

Sandbox *sandbox_open(const json_t *world, const SandboxLimits *limits, Error *error) {
    Sandbox *sandbox = calloc(1, sizeof *sandbox);
    if (!sandbox) {
        (void)error_memory(error);
        return NULL;
    }
    sandbox->fd = -1;
    sandbox->record =
        json_pack("{s:[], s:[], s:[], s:i}", "crossings", "work", "events", "events_left_out", 0);
    Programs programs;
    if (!(sandbox->record || error_memory(error)) || !find_programs(&programs, error) ||
        !random_secret(sandbox->flag, sizeof sandbox->flag, error) ||
        !start_warden(sandbox, programs.warden.text, error) ||
        !send_plan(sandbox, world, limits, &programs, error)) {
        sandbox_close(sandbox);
        return NULL;
    }
    return sandbox;
}

bool sandbox_run(Sandbox *sandbox, const SandboxCommand *command, Error *error) {
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    json_put_str(&json, "call", command->call_id);
    json_begin_array(&json, "argv");
    for (size_t i = 0; i < COUNT_OF(command->argv) && command->argv[i].ptr; i++) {
        json_put_str(&json, NULL, command->argv[i]);
    }
    json_end_array(&json);
    json_put_str(&json, "input", command->input);
    json_put_double(&json, "seconds", command->seconds);
    json_end_object(&json);
    return send_line(sandbox, &text, error);
}

bool sandbox_finish(Sandbox *sandbox, Error *error) {
    Buffer text = {0};
    buffer_append_text(&text, "{\"finish\":true}");
    return send_line(sandbox, &text, error);
}

static bool broke(const Sandbox *sandbox, const char *cause, Error *error) {
    return sandbox->has_started
               ? error_set(error, ERROR_FAILED, "the sandbox broke: %s", cause)
               : error_set(error, ERROR_FAILED, "cannot make the sandbox: %.400s. " CURE, cause);
}

static bool take_result(Sandbox *sandbox, json_t *message, SandboxResult *result, Error *error) {
    json_decref(sandbox->done);
    sandbox->done = json_incref(message);
    sandbox->has_started = true;
    *result = (SandboxResult){
        .is_done = true,
        .output = json_get_str(message, "output"),
        .status = (int)json_get_int(message, "status", 0),
        .stopped_by = json_get_str(message, "stopped_by"),
    };
    json_t *left_out = json_object_get(message, "events_left_out");
    return json_object_set(sandbox->record, "events_left_out", left_out) == 0 ||
           error_memory(error);
}

static bool take_line(Sandbox *sandbox, Str line, SandboxResult *result, Error *error) {
    json_t *message = json_parse(line, error);
    if (!message) {
        return broke(sandbox, "its warden sent a damaged line", error);
    }
    Str type = json_get_str(message, "type");
    json_t *list = type.ptr ? json_object_get(sandbox->record, type.ptr) : NULL;
    bool ok = true;
    if (list) {
        ok = json_array_append(list, json_object_get(message, "event")) == 0 || error_memory(error);
    } else if (str_is(type, "reached")) {
        sandbox->has_answer = true;
    } else if (str_is(type, "done")) {
        ok = take_result(sandbox, message, result, error);
    } else {
        Str cause = json_get_str(message, "message");
        sandbox->has_started |= json_is_true(json_object_get(message, "was_confined"));
        ok = broke(sandbox, cause.ptr ? cause.ptr : "for no known reason", error);
    }
    json_decref(message);
    return ok;
}

bool sandbox_poll(Sandbox *sandbox, SandboxResult *result, Error *error) {
    *result = (SandboxResult){0};
    while (!result->is_done) {
        char block[1 << 14];
        ssize_t size = recv(sandbox->fd, block, sizeof block, MSG_DONTWAIT);
        if (size <= 0) {
            return (size < 0 && (errno == EAGAIN || errno == EINTR)) ||
                   broke(sandbox, "its warden has ended", error);
        }
        for (Str rest = {block, (size_t)size}; rest.len > 0;) {
            size_t end = str_find(rest, STR("\n"));
            buffer_append(&sandbox->received, str_slice(rest, 0, end));
            if (end == STR_NOT_FOUND) {
                break;
            }
            if (!buffer_check(&sandbox->received, error) ||
                !take_line(sandbox, buffer_str(&sandbox->received), result, error)) {
                return false;
            }
            buffer_clear(&sandbox->received);
            rest = str_after(rest, end + 1);
        }
    }
    return true;
}

int sandbox_fd(const Sandbox *sandbox) {
    return sandbox->fd;
}

const json_t *sandbox_record(const Sandbox *sandbox) {
    return sandbox->record;
}

Str sandbox_flag(const Sandbox *sandbox) {
    return str_from(sandbox->flag);
}

bool sandbox_has_answer(const Sandbox *sandbox) {
    return sandbox->has_answer;
}

void sandbox_close(Sandbox *sandbox) {
    if (sandbox) {
        process_stop(&sandbox->warden);
        if (sandbox->fd >= 0) {
            close(sandbox->fd);
        }
        buffer_free(&sandbox->received);
        json_decref(sandbox->record);
        json_decref(sandbox->done);
        free(sandbox);
    }
}

static bool await(Sandbox *sandbox, SandboxResult *result, Error *error) {
    do {
        if (poll(&(struct pollfd){sandbox->fd, POLLIN, 0}, 1, CHECK_MILLISECONDS) <= 0) {
            return broke(sandbox, "its warden does not answer", error);
        }
        if (!sandbox_poll(sandbox, result, error)) {
            return false;
        }
    } while (!result->is_done);
    return true;
}

bool sandbox_check(Buffer *found, Error *fault) {
    SandboxLimits limits = {.processes = 16, .memory_mb = 512, .disk_mb = 1, .output_bytes = 400};
    SandboxCommand command = {STR("check"),
                              {STR("bash"), STR("-c"), STR("curl --version >/dev/null")},
                              .seconds = CHECK_MILLISECONDS / 2000.0};
    SandboxResult result;
    Sandbox *sandbox = sandbox_open(json_null(), &limits, fault);
    bool ok = sandbox && await(sandbox, &result, fault) && sandbox_run(sandbox, &command, fault) &&
              await(sandbox, &result, fault) &&
              (result.status == 0 ||
               error_set(fault, ERROR_FAILED, "bash and curl do not run in the sandbox: %.*s",
                         STR_SHOW(str_trim(result.output))));
    sandbox_close(sandbox);
    Path bwrap;
    buffer_append_text(found, ok && paths_program(&bwrap, "bwrap") ? bwrap.text : "");
    return ok;
}
