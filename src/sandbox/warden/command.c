#include "sandbox/warden/command.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "sandbox/init/channel.h"

enum { MAX_PRINTED = 32 << 20, BLOCK = 1 << 16, BLOCKS_IN_A_PIPE = 16 };

static const double memory_interval = 0.25;

// Sealed, or it would be a file beyond the limit on the disk.
static int open_input(Warden *warden, Str input) {
    int fd = memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    warden_require(warden,
                   fd >= 0 && file_write_all(fd, input) && lseek(fd, 0, SEEK_SET) == 0 &&
                       fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_WRITE) == 0,
                   "cannot start a command");
    return fd;
}

void command_start(Warden *warden, Command *command, const json_t *order) {
    Buffer message = {.limit = ORDER_MAX_BYTES};
    buffer_append_char(&message, ORDER_RUN);
    const json_t *argv = json_object_get(order, "argv");
    for (size_t i = 0; i < json_array_size(argv); i++) {
        buffer_append(&message, json_str(json_array_get(argv, i)));
        buffer_append_char(&message, '\0');
    }
    int ends[2] = {-1, -1};
    warden_require(warden,
                   !message.failed && pipe2(ends, O_CLOEXEC) == 0 &&
                       fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0,
                   "cannot start a command");
    int fds[2] = {open_input(warden, json_get_str(order, "input")), ends[1]};
    warden_require(warden, channel_send(warden->channel, message.data, message.len, fds),
                   "cannot start a command");
    close(fds[0]);
    close(fds[1]);
    buffer_free(&message);
    command->is_running = true;
    command->output = ends[0];
    command->deadline = clock_now() + json_get_double(order, "seconds", 0);
    command->stopped_by = NULL;
    command->printed = 0;
}

static void stop(Warden *warden, Command *command, char order, const char *limit) {
    warden_require(warden, channel_send(warden->channel, &order, 1, NULL), "cannot stop a command");
    command->stopped_by = limit;
    command->deadline = INFINITY;
}

static void keep_last(Buffer *text, size_t size) {
    if (text->len > size) {
        memmove(text->data, text->data + text->len - size, size);
        buffer_set_length(text, size);
    }
}

bool command_read(Warden *warden, Command *command) {
    char block[BLOCK];
    ssize_t size = command->output ? file_read_some(command->output, block, sizeof block) : -1;
    if (size == 0) {
        close(command->output);
        command->output = 0;
    }
    if (size <= 0) {
        return false;
    }
    Str text = {block, (size_t)size};
    size_t limit = (size_t)warden->limits.output_bytes;
    size_t room = limit / 2 - command->head.len;
    buffer_append(&command->head, str_slice(text, 0, room));
    buffer_append(&command->tail, str_after(text, room));
    keep_last(&command->tail, limit - limit / 2);
    command->printed += text.len;
    if (command->printed > MAX_PRINTED && !command->stopped_by) {
        stop(warden, command, ORDER_KILL_COMMAND, "output");
    }
    return true;
}

static int64_t field_of(const char *status, const char *name) {
    const char *at = strstr(status, name);
    return at ? strtoll(at + strlen(name), NULL, 10) : 0;
}

// The kernel limits each process, and without a control group only we can add them up.
static int64_t kilobytes_in_use(Warden *warden) {
    int proc = openat(warden->root, "proc", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = proc >= 0 ? fdopendir(proc) : NULL;
    if (!folder) {
        warden_fail(warden, "cannot list its processes");
    }
    // An empty file takes no room on its disk, but about a kilobyte of the kernel's.
    struct statfs disk;
    int64_t sum = fstatfs(warden->root, &disk) == 0 ? (int64_t)(disk.f_files - disk.f_ffree) : 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char text[4096];
        (void)snprintf(text, sizeof text, "%s/status", entry->d_name);
        int fd = isdigit((unsigned char)entry->d_name[0]) ? openat(proc, text, O_RDONLY | O_CLOEXEC)
                                                          : -1;
        if (fd >= 0) {
            ssize_t size = file_read_some(fd, text, sizeof text - 1);
            text[size > 0 ? size : 0] = '\0';
            sum += field_of(text, "\nRssAnon:") + field_of(text, "\nRssShmem:");
            close(fd);
        }
    }
    closedir(folder);
    return sum;
}

double command_check(Warden *warden, Command *command, double now) {
    if (command->is_running && now >= command->deadline) {
        stop(warden, command, ORDER_KILL_COMMAND, "time");
    }
    if (now >= command->memory_due) {
        command->memory_due = now + memory_interval;
        if (kilobytes_in_use(warden) > warden->limits.memory_mb << 10) {
            stop(warden, command, ORDER_KILL_ALL, "memory");
        }
    }
    return command->is_running ? fmin(command->deadline, command->memory_due) : command->memory_due;
}

Buffer command_end(Warden *warden, Command *command, int *status) {
    Report report;
    int unused[2];
    if (channel_receive(warden->channel, &report, sizeof report, unused) != sizeof report ||
        !command->is_running) {
        warden_fail(warden, "its first process has ended");
    }
    *status = report.status;
    // What it left in the background may never stop writing.
    for (int i = 0; i < BLOCKS_IN_A_PIPE && command_read(warden, command); i++) {
    }
    if (command->output) {
        int *slot = &command->kept[command->kept_count++ % COMMAND_KEPT_PIPES];
        if (*slot) {
            close(*slot);
        }
        *slot = command->output;
        command->output = 0;
    }
    Buffer output = command->head;
    size_t left_out = command->printed - output.len - command->tail.len;
    if (left_out > 0) {
        buffer_printf(&output, "\n[%zu bytes left out]\n", left_out);
    }
    buffer_append(&output, buffer_str(&command->tail));
    warden_require(warden, !output.failed && !command->tail.failed, "cannot keep the output");
    command->head = (Buffer){0};
    buffer_clear(&command->tail);
    command->is_running = false;
    return output;
}
