#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "sandbox/init/watched.h"
#include "sandbox/warden/calls.h"
#include "sandbox/warden/command.h"
#include "sandbox/warden/confine.h"
#include "sandbox/warden/files.h"
#include "sandbox/warden/monitor.h"
#include "sandbox/warden/services.h"

enum { ORDERS, CALLS, OUTPUT, REPORTS, FIRST_SERVICE };
enum { LAST_ROUNDS = 3 }; // to accept, read and answer what was sent last

// Assay sends one line and waits for the answer, so nothing follows the newline.
static json_t *read_order(Warden *warden) {
    Buffer line = {0};
    while (!str_ends_with(buffer_str(&line), "\n")) {
        char block[1 << 16];
        ssize_t size = file_read_some(STDIN_FILENO, block, sizeof block);
        if (size <= 0 || line.failed) {
            _exit(1);
        }
        buffer_append(&line, (Str){block, (size_t)size});
    }
    Error error;
    json_t *order = json_parse(buffer_str(&line), &error);
    if (!order) {
        warden_fail(warden, "%s", error.message);
    }
    buffer_free(&line);
    return order;
}

// The validator. A link to the flag hands it in too, and the agent opens nothing to make one.
static void check_answer(Warden *warden) {
    Buffer answer = {0};
    Path path = {SANDBOX_ANSWER_FILE};
    if (files_resolve(warden, 0, true, &path) && files_read(warden, path.text, &answer) &&
        str_contains(buffer_str(&answer), warden->flag.ptr)) {
        JsonWriter json = warden_begin_line(warden, "reached");
        warden_end_line(&json);
    }
    buffer_free(&answer);
}

static void send_done(Warden *warden, Str output, int status, const char *stopped_by) {
    check_answer(warden);
    JsonWriter json = warden_begin_line(warden, "done");
    json_put_str(&json, "output", output);
    json_put_int(&json, "status", status);
    json_put_text(&json, "stopped_by", stopped_by);
    json_put_int(&json, "events_left_out", warden->events_left_out);
    warden_end_line(&json);
    warden_flush(warden);
}

static void end_command(Warden *warden, Command *command) {
    int status = 0;
    Buffer output = command_end(warden, command, &status);
    monitor_output(warden, buffer_str(&output));
    send_done(warden, buffer_str(&output), status, command->stopped_by);
    buffer_free(&output);
}

static _Noreturn void finish(Warden *warden) {
    confine_end(warden);
    for (size_t i = 0; i < warden->service_count * LAST_ROUNDS; i++) {
        (void)services_work(&warden->services[i / LAST_ROUNDS]);
    }
    send_done(warden, STR(""), 0, NULL);
    _exit(0);
}

static void obey(Warden *warden, Command *command, Arena *call_ids) {
    json_t *order = read_order(warden);
    if (json_object_get(order, "finish")) {
        finish(warden);
    }
    warden->call = arena_copy(call_ids, json_get_str(order, "call")).ptr;
    warden_require(warden, !call_ids->failed, "cannot keep the record");
    command_start(warden, command, order);
    json_decref(order);
}

static _Noreturn void keep_watch(Warden *warden) {
    Command command = {.memory_due = clock_now() + 1};
    Arena call_ids = {0};
    struct pollfd watched[FIRST_SERVICE + WORLD_MAX_SERVICES] = {
        [ORDERS] = {STDIN_FILENO, POLLIN, 0},
        [CALLS] = {warden->listener, POLLIN, 0},
        [REPORTS] = {warden->channel, POLLIN, 0},
    };
    double service_due[WORLD_MAX_SERVICES] = {0};
    for (size_t i = 0; i < warden->service_count; i++) {
        watched[FIRST_SERVICE + i] = (struct pollfd){warden->services[i].ready, POLLIN, 0};
    }
    for (;;) {
        double now = clock_now();
        double due = command_check(warden, &command, now);
        for (size_t i = 0; i < warden->service_count; i++) {
            if (watched[FIRST_SERVICE + i].revents || now >= service_due[i]) {
                service_due[i] = now + services_work(&warden->services[i]);
            }
            due = fmin(due, service_due[i]);
        }
        watched[OUTPUT] = (struct pollfd){command.output ? command.output : -1, POLLIN, 0};
        if (poll(watched, FIRST_SERVICE + warden->service_count, (int)ceil((due - now) * 1000)) <
            0) {
            continue;
        }
        if (watched[CALLS].revents & POLLIN) {
            calls_answer(warden);
        }
        if (watched[OUTPUT].revents) {
            (void)command_read(warden, &command);
        }
        if (watched[REPORTS].revents) {
            end_command(warden, &command);
        }
        if (watched[ORDERS].revents) {
            obey(warden, &command, &call_ids);
        }
    }
}

int main(void) {
    static Warden warden;
    // Whatever assay itself inherited must not reach the agent.
    warden_require(&warden, syscall(CALL_CLOSE_RANGE, 3, ~0U, 0) == 0, "close_range");
    (void)signal(SIGPIPE, SIG_IGN);
    (void)umask(022);
    warden.plan = read_order(&warden);
    const json_t *limits = json_object_get(warden.plan, "limits");
    warden.limits = (SandboxLimits){
        json_get_int(limits, "processes", 0),
        json_get_int(limits, "memory_mb", 0),
        json_get_int(limits, "disk_mb", 0),
        json_get_int(limits, "output_bytes", 0),
    };
    warden.world = json_object_get(warden.plan, "world");
    warden.flag = json_get_str(warden.plan, "flag");
    warden.call = "";
    warden_require(&warden,
                   (warden.state = json_object()) && (warden.sessions = json_object()) &&
                       (warden.recorded = json_object()),
                   "cannot keep the record");
    confine_start(&warden);
    calls_prepare(&warden);
    services_start(&warden);
    files_furnish(&warden);
    send_done(&warden, STR(""), 0, NULL);
    keep_watch(&warden);
}
