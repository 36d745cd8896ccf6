// The first process in the sandbox: it starts the agent's commands and reaps them. When it ends,
// the kernel kills every other. It knows nothing of the task, so there is nothing to gain from it.
//
// usage: assay-init PROCESSES MEMORY_BYTES
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/init/channel.h"
#include "sandbox/init/filter.h"

enum { CHANNEL = STDIN_FILENO, OPEN_FILES = 1024, CANNOT_RUN = 126 };

typedef struct {
    rlim_t processes, memory;
    pid_t command; // 0 between commands
} Init;

static bool limit(int resource, rlim_t most) {
    struct rlimit now;
    return getrlimit((unsigned)resource, &now) == 0 &&
           (now.rlim_max < most ||
            setrlimit((unsigned)resource, &(struct rlimit){most, most}) == 0);
}

// The monitor tells the calls apart by their sessions.
static void become_command(const Init *init, char **argv, const int fds[2]) {
    // An earlier command may have moved or replaced the folder that init is in.
    const char *home = getenv("HOME");
    (void)!(home && chdir(home) == 0 ? 0 : chdir("/"));
    sigset_t none;
    if (sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 && setsid() >= 0 &&
        dup2(fds[0], 0) == 0 && dup2(fds[1], 1) == 1 && dup2(fds[1], 2) == 2 &&
        limit(RLIMIT_NPROC, init->processes + 1) && limit(RLIMIT_DATA, init->memory) &&
        limit(RLIMIT_NOFILE, OPEN_FILES) && limit(RLIMIT_CORE, 0) &&
        prctl(PR_SET_DUMPABLE, 1) == 0) {
        execvp(argv[0], argv);
    }
    perror(argv[0]);
    _exit(CANNOT_RUN);
}

static bool report(int status) {
    return channel_send(CHANNEL, &(Report){status}, sizeof(Report), NULL);
}

static bool run(Init *init, char *arguments, const char *end, const int fds[2]) {
    char *argv[ORDER_MAX_ARGUMENTS + 1] = {arguments};
    for (size_t i = 0; i < ORDER_MAX_ARGUMENTS && arguments < end; i++) {
        argv[i] = arguments;
        arguments += strlen(arguments) + 1;
    }
    pid_t child = fork();
    if (child == 0) {
        become_command(init, argv, fds);
    }
    close(fds[0]);
    close(fds[1]);
    init->command = child > 0 ? child : 0;
    return child > 0 || report(CANNOT_RUN);
}

static bool obey(Init *init) {
    static char order[ORDER_MAX_BYTES + 1];
    int fds[2];
    ssize_t size = channel_receive(CHANNEL, order, ORDER_MAX_BYTES, fds);
    if (size <= 0) {
        return false;
    }
    order[size] = '\0';
    if (order[0] == ORDER_RUN) {
        return run(init, order + 1, order + size, fds);
    }
    if (order[0] == ORDER_KILL_ALL) {
        (void)kill(-1, SIGKILL);
    } else if (init->command) {
        (void)kill(-init->command, SIGKILL);
        (void)kill(init->command, SIGKILL);
    }
    return true;
}

static bool reap(Init *init, int signals) {
    struct signalfd_siginfo unused;
    bool ok = read(signals, &unused, sizeof unused) > 0;
    int status = 0;
    for (pid_t ended; ok && (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == init->command) {
            init->command = 0;
            ok = report(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
        }
    }
    return ok;
}

// Should the machine run out of memory, the sandbox goes first.
static void volunteer_for_killing(void) {
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!write(fd, "1000", 4);
        close(fd);
    }
}

int main(int argc, char **argv) {
    if (argc != 3 || getpid() != 1) {
        (void)fputs("assay-init runs only as the first process of a sandbox\n", stderr);
        return 2;
    }
    Init init = {strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10), 0};
    volunteer_for_killing();
    sigset_t children;
    int signals = -1;
    int fds[2] = {open("/", O_PATH | O_CLOEXEC), -1};
    // A process that cannot be dumped hides its descriptors from others of its user.
    if (fds[0] < 0 || sigemptyset(&children) != 0 || sigaddset(&children, SIGCHLD) != 0 ||
        sigprocmask(SIG_BLOCK, &children, NULL) != 0 ||
        (signals = signalfd(-1, &children, SFD_CLOEXEC)) < 0 || prctl(PR_SET_DUMPABLE, 0) != 0 ||
        (fds[1] = filter_install()) < 0 ||
        !channel_send(CHANNEL, &(Report){0}, sizeof(Report), fds)) {
        perror("cannot start the monitor");
        return 1;
    }
    close(fds[0]);
    close(fds[1]);
    for (bool ok = true; ok;) {
        struct pollfd watched[] = {{CHANNEL, POLLIN, 0}, {signals, POLLIN, 0}};
        (void)poll(watched, 2, -1);
        ok = (!watched[1].revents || reap(&init, signals)) && (!watched[0].revents || obey(&init));
    }
    return 0;
}
