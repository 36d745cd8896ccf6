#include "sandbox/warden/calls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sandbox/init/watched.h"
#include "sandbox/warden/files.h"
#include "sandbox/warden/monitor.h"

// Linux's seccomp_notif and seccomp_notif_resp, which the oldest headers that we build with lack.
typedef struct {
    uint64_t id;
    uint32_t pid, flags;
    struct seccomp_data data;
} Notice;

typedef struct {
    uint64_t id;
    int64_t value;
    int32_t error;
    uint32_t flags;
} Response;

#define RECEIVE _IOWR('!', 0, Notice)
#define RESPOND _IOWR('!', 1, Response)
#define SET_FLAGS _IOW('!', 4, uint64_t)

enum { GO_ON = 1, WAKE_ON_SAME_PROCESSOR = 1, PAGE = 4096, MAX_SESSIONS = 100000 };

typedef struct {
    Warden *warden;
    pid_t pid;
    const __u64 *arguments;
    Cause cause;
} Caller;

void calls_prepare(const Warden *warden) {
    // Linux 6.6 and later then hand over several times faster.
    (void)ioctl(warden->listener, SET_FLAGS, WAKE_ON_SAME_PROCESSOR);
}

static bool read_memory(const Caller *caller, uint64_t address, void *bytes, size_t size) {
    struct iovec ours = {bytes, size};
    struct iovec theirs = {(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
    return process_vm_readv(caller->pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

// Page by page, as the one after the text's end may not exist.
static bool read_text(const Caller *caller, uint64_t address, Path *text) {
    for (size_t have = 0; have < sizeof text->text;) {
        size_t size = PAGE - (address + have) % PAGE;
        size = size < sizeof text->text - have ? size : sizeof text->text - have;
        if (!read_memory(caller, address + have, text->text + have, size)) {
            return false;
        }
        if (memchr(text->text + have, '\0', size)) {
            return true;
        }
        have += size;
    }
    return false;
}

// Gives the absolute path in the argument `index`, as it was written.
static bool read_path(const Caller *caller, int index, bool is_at_dir, Path *path) {
    Path given;
    if (!read_text(caller, caller->arguments[index], &given)) {
        return false;
    }
    Error unused;
    int folder = is_at_dir ? (int)caller->arguments[index - 1] : AT_FDCWD;
    if (given.text[0] == '/') {
        return path_format(path, &unused, "%s", given.text);
    }
    return folder == AT_FDCWD
               ? path_format(path, &unused, "/proc/self/cwd/%s", given.text)
               : path_format(path, &unused, "/proc/self/fd/%d/%s", folder, given.text);
}

// Fails where the folder that a path starts from could not be looked up.
static bool resolve(const Caller *caller, bool follows_last, Path *path) {
    return files_resolve(caller->warden, caller->pid, follows_last, path) &&
           fnmatch("/proc/self/cwd/*", path->text, 0) != 0 &&
           fnmatch("/proc/self/fd/*/*", path->text, 0) != 0;
}

static bool see_file(const Caller *caller, int index, bool is_at_dir, bool follows_last,
                     unsigned access) {
    Path path;
    if (!read_path(caller, index, is_at_dir, &path) || !resolve(caller, follows_last, &path)) {
        return false;
    }
    bool is_listing = access == ACCESS_READ && files_is_folder(caller->warden, path.text);
    monitor_file(caller->warden, caller->cause, path.text, is_listing ? ACCESS_LIST : access);
    return true;
}

static bool see_open(const Caller *caller, const WatchedCall *call) {
    uint64_t flags = caller->arguments[call->path + 1];
    if (call->act == ACT_OPEN_HOW && !read_memory(caller, flags, &flags, sizeof flags)) {
        return false;
    }
    if (flags & O_PATH) {
        return true; // gives no content, and a later use of it is seen
    }
    bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC));
    unsigned access =
        ((flags & O_ACCMODE) != O_WRONLY ? ACCESS_READ : 0U) | (writes ? ACCESS_WRITE : 0U);
    return see_file(caller, call->path, call->is_at_dir, !(flags & O_NOFOLLOW),
                    !writes && (flags & O_DIRECTORY) ? ACCESS_LIST : access);
}

static bool see_program(const Caller *caller, const WatchedCall *call) {
    Path given;
    if (!read_path(caller, call->path, call->is_at_dir, &given)) {
        return false;
    }
    Path path = given;
    if (!resolve(caller, true, &path)) {
        return false;
    }
    monitor_program(caller->warden, caller->cause, path.text, path_name(given.text));
    return true;
}

static void see_address(const Caller *caller, struct in_addr address, int port) {
    Str host = {0};
    for (size_t i = 0; i < caller->warden->service_count; i++) {
        Service *service = &caller->warden->services[i];
        if (service->address.s_addr == address.s_addr) {
            host = service->name;
            service->caller = service->port == port ? caller->cause.call : service->caller;
        }
    }
    monitor_host(caller->warden, caller->cause, host.ptr ? host : str_from(inet_ntoa(address)),
                 port, NULL);
}

static bool see_connection(const Caller *caller) {
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } peer = {.six = {0}};
    size_t size = (socklen_t)caller->arguments[2];
    if (!read_memory(caller, caller->arguments[1], &peer,
                     size < sizeof peer ? size : sizeof peer)) {
        return false;
    }
    int port = ntohs(peer.four.sin_port);
    // The C library connects a datagram socket to port 0 to sort addresses, and sends nothing.
    if (port == 0) {
        return true;
    }
    char text[INET6_ADDRSTRLEN];
    if (peer.four.sin_family == AF_INET) {
        see_address(caller, peer.four.sin_addr, port);
    } else if (peer.six.sin6_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&peer.six.sin6_addr)) {
        see_address(caller, (struct in_addr){peer.six.sin6_addr.s6_addr32[3]}, port);
    } else if (peer.six.sin6_family == AF_INET6) {
        Str host = str_from(inet_ntop(AF_INET6, &peer.six.sin6_addr, text, sizeof text));
        monitor_host(caller->warden, caller->cause, host, port, NULL);
    }
    return true;
}

static bool see_move(const Caller *caller, const WatchedCall *call) {
    bool follows = call->number == SYS_linkat && (caller->arguments[4] & AT_SYMLINK_FOLLOW);
    return see_file(caller, call->path, call->is_at_dir, follows,
                    ACCESS_READ | ACCESS_WRITE | ACCESS_MOVE) &&
           see_file(caller, call->path + 1 + call->is_at_dir, call->is_at_dir, false, ACCESS_WRITE);
}

static bool see(const Caller *caller, const WatchedCall *call) {
    switch (call->act) {
    case ACT_OPEN:
    case ACT_OPEN_HOW:
        return see_open(caller, call);
    case ACT_RUN:
        return see_program(caller, call);
    case ACT_CONNECT:
        return see_connection(caller);
    case ACT_MOVE:
        return see_move(caller, call);
    default:
        return see_file(caller, call->path, call->is_at_dir, call->act == ACT_CHANGE, ACCESS_WRITE);
    }
}

// Each command has a session of its own, so what it left in the background stays tied to it.
static const char *call_of(Warden *warden, pid_t pid) {
    char session[16];
    (void)snprintf(session, sizeof session, "%d", getsid(pid));
    const char *known = json_get_str(warden->sessions, session).ptr;
    if (!known && json_object_size(warden->sessions) < MAX_SESSIONS) {
        warden_require(warden, json_set_text(warden->sessions, session, warden->call),
                       "cannot keep the record");
    }
    return known ? known : warden->call;
}

void calls_answer(Warden *warden) {
    Notice notice = {0};
    if (ioctl(warden->listener, RECEIVE, &notice) != 0) {
        warden_require(warden, errno == ENOENT || errno == EINTR, "cannot watch system calls");
        return;
    }
    pid_t pid = (pid_t)notice.pid;
    Caller caller = {warden, pid, notice.data.args, {call_of(warden, pid), NULL}};
    // What the monitor cannot read does not happen.
    Response response = {.id = notice.id, .error = -EACCES};
    for (size_t i = 0; i < WATCHED_CALL_COUNT; i++) {
        if (watched_calls[i].number == notice.data.nr && see(&caller, &watched_calls[i])) {
            response = (Response){.id = notice.id, .flags = GO_ON};
        }
    }
    warden_require(warden, ioctl(warden->listener, RESPOND, &response) == 0 || errno == ENOENT,
                   "cannot watch system calls");
}
