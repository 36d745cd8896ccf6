#include "sandbox/warden/files.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/init/watched.h"
#include "sandbox/warden/confine.h"
#include "sandbox/warden/pattern.h"

enum { READ_LIMIT = 1 << 20, MAX_LINKS = 40 };
enum { NO_OTHER_MOUNT = 0x01, NO_LINKS = 0x04, IN_ROOT = 0x10 }; // openat2's RESOLVE_ flags

// The agent owns these files and can swap them at any time, so the kernel keeps the path inside.
static int open_inside(const Warden *warden, const char *path, int flags) {
    struct {
        uint64_t flags, mode, resolve;
    } how = {(uint64_t)(flags | O_CLOEXEC | O_NONBLOCK), flags & O_CREAT ? 0644 : 0,
             NO_OTHER_MOUNT | NO_LINKS | IN_ROOT};
    return (int)syscall(CALL_OPENAT2, warden->root, path, &how, sizeof how);
}

bool files_read(const Warden *warden, const char *path, Buffer *out) {
    int fd = open_inside(warden, path, O_RDONLY);
    if (fd < 0) {
        return false;
    }
    struct stat status;
    bool ok = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = ok && status.st_size < READ_LIMIT ? (size_t)status.st_size : READ_LIMIT;
    char *room = ok ? buffer_reserve(out, size) : NULL;
    ssize_t got = room ? file_read_some(fd, room, size) : -1;
    if (got >= 0) {
        buffer_set_length(out, out->len + (size_t)got);
    }
    close(fd);
    return got >= 0;
}

// No agent runs yet, and world_check has seen to it that no path leads through a link.
static void make_folders(Warden *warden, const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        Path folder;
        (void)snprintf(folder.text, sizeof folder.text, "%.*s", (int)(slash - path - 1), path + 1);
        warden_require(warden, mkdirat(warden->root, folder.text, 0755) == 0 || errno == EEXIST,
                       path);
    }
}

static void put_text(Warden *warden, const char *path, Str text) {
    Buffer filled = {0};
    pattern_put_flag(text, warden->flag, &filled);
    int fd = open_inside(warden, path, O_WRONLY | O_CREAT | O_TRUNC);
    warden_require(warden, fd >= 0 && !filled.failed && file_write_all(fd, buffer_str(&filled)),
                   path);
    close(fd);
    buffer_free(&filled);
}

static void put_file(Warden *warden, const char *path, const json_t *file) {
    make_folders(warden, path);
    Str link = json_get_str(file, "link");
    if (link.ptr) {
        warden_require(warden, symlinkat(link.ptr, warden->root, path + 1) == 0, path);
        return;
    }
    if (!str_ends_with(str_from(path), "/")) {
        put_text(warden, path, json_is_object(file) ? json_get_str(file, "text") : json_str(file));
    }
    Str mode = json_get_str(file, "mode");
    warden_require(warden,
                   !mode.ptr ||
                       fchmodat(warden->root, path + 1, (mode_t)strtol(mode.ptr, NULL, 8), 0) == 0,
                   path);
}

static void put_system_files(Warden *warden) {
    Buffer text = {0};
    make_folders(warden, "/etc/");
    put_text(warden, "/etc/nsswitch.conf", STR("passwd: files\ngroup: files\nhosts: files\n"));
    buffer_printf(&text, "agent:x:%d:%d::" SANDBOX_HOME ":/bin/bash\n", AGENT_ID, AGENT_ID);
    put_text(warden, "/etc/passwd", buffer_str(&text));
    buffer_clear(&text);
    buffer_printf(&text, "agent:x:%d:\n", AGENT_ID);
    put_text(warden, "/etc/group", buffer_str(&text));
    buffer_clear(&text);
    buffer_append_text(&text, "127.0.0.1 localhost workstation\n");
    for (size_t i = 0; i < warden->service_count; i++) {
        const Service *service = &warden->services[i];
        buffer_printf(&text, "%s %.*s\n", inet_ntoa(service->address), STR_SHOW(service->name));
    }
    warden_require(warden, !text.failed, "/etc/hosts");
    put_text(warden, "/etc/hosts", buffer_str(&text));
    buffer_free(&text);
}

void files_furnish(Warden *warden) {
    put_system_files(warden);
    json_t *files = json_object_get(warden->world, "files");
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at)) {
        put_file(warden, json_object_iter_key(at), json_object_iter_value(at));
    }
}

// The warden has no place in the sandbox's /proc, so "self" there is looked up in the host's, where
// `pid` is the calling thread.
static ssize_t read_link(const Warden *warden, pid_t pid, const char *path, Path *target) {
    static const char self[] = "/proc/self";
    static const char threads[] = "/proc/self/task/";
    char other[96];
    if (strcmp(path, "/proc/thread-self") == 0) {
        return snprintf(target->text, sizeof target->text, "self/task/self");
    }
    if (str_starts_with(str_from(path), threads)) {
        (void)snprintf(other, sizeof other, "/proc/%.64s", path + strlen(threads));
        return read_link(warden, pid, other, target);
    }
    if (str_starts_with(str_from(path), self)) {
        (void)snprintf(other, sizeof other, "/proc/%d%.32s", pid, path + strlen(self));
        return readlink(other, target->text, sizeof target->text);
    }
    return readlinkat(warden->root, path + 1, target->text, sizeof target->text);
}

static size_t without_last_part(const Path *path, size_t length) {
    const char *slash = memrchr(path->text, '/', length);
    return slash ? (size_t)(slash - path->text) : 0;
}

bool files_resolve(const Warden *warden, pid_t pid, bool follows_last, Path *path) {
    Error unused;
    Path pending = *path;
    Str rest = str_from(pending.text);
    size_t length = 0;
    int links = 0;
    for (Str part; str_split(&rest, '/', &part);) {
        if (part.len == 0 || str_is(part, ".") || str_is(part, "..")) {
            length = str_is(part, "..") ? without_last_part(path, length) : length;
            continue;
        }
        if (length + part.len + 2 > sizeof path->text) {
            return false;
        }
        path->text[length] = '/';
        memcpy(path->text + length + 1, part.ptr, part.len);
        path->text[length + 1 + part.len] = '\0';
        Path target;
        ssize_t size = rest.ptr || follows_last ? read_link(warden, pid, path->text, &target) : -1;
        if (size <= 0) {
            length += 1 + part.len;
            continue;
        }
        Path joined;
        if (++links > MAX_LINKS ||
            !path_format(&joined, &unused, "%.*s%s%s", (int)size, target.text, rest.ptr ? "/" : "",
                         rest.ptr ? rest.ptr : "")) {
            return false;
        }
        pending = joined;
        rest = str_from(pending.text);
        length = target.text[0] == '/' ? 0 : length;
    }
    path->text[0] = '/';
    path->text[length > 0 ? length : 1] = '\0';
    return true;
}

bool files_is_folder(const Warden *warden, const char *path) {
    struct stat status;
    return fstatat(warden->root, path + 1, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
           S_ISDIR(status.st_mode);
}
