#include "sandbox/init/filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/init/watched.h"

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "the sandbox's filter knows x86-64 and AArch64"
#endif

#define ASK_WARDEN 0x7fc00000U
#define REFUSE (SECCOMP_RET_ERRNO | ENOSYS)

enum { NEW_LISTENER = 1 << 3, WAIT_KILLABLE = 1 << 5, FIRST_X32_CALL = 0x40000000 };

static const int refused_calls[] = {
    // These would act unseen by the monitor,
    CALL_IO_URING_SETUP, SYS_open_by_handle_at, SYS_ptrace, SYS_process_vm_readv,
    SYS_process_vm_writev, SYS_userfaultfd,
    // hold memory that is counted against no process,
    SYS_memfd_create, CALL_MEMFD_SECRET, SYS_shmget, SYS_msgget, SYS_semget,
    // or reach parts of the kernel that have no namespace.
    SYS_keyctl, SYS_add_key, SYS_request_key, SYS_bpf, SYS_perf_event_open, SYS_syslog};

// Others, such as AF_VSOCK, can lead out of a network namespace.
static const int socket_families[] = {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};

typedef struct {
    struct sock_filter steps[160];
    unsigned short count;
} Program;

static void add(Program *program, struct sock_filter step) {
    program->steps[program->count++] = step;
}

static void load(Program *program, unsigned offset) {
    add(program, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset));
}

static void give(Program *program, unsigned verdict) {
    add(program, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict));
}

// Compares what was loaded, and skips so many steps if that holds, or if not.
static void branch(Program *program, unsigned short test, unsigned value, unsigned char if_true,
                   unsigned char if_false) {
    add(program, (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, if_true, if_false));
}

static void give_if(Program *program, int value, unsigned verdict) {
    branch(program, BPF_JEQ, (unsigned)value, 0, 1);
    give(program, verdict);
}

int filter_install(void) {
    Program program = {0};
    load(&program, offsetof(struct seccomp_data, arch));
    branch(&program, BPF_JEQ, OWN_ARCHITECTURE, 1, 0);
    give(&program, REFUSE);
    load(&program, offsetof(struct seccomp_data, nr));
    branch(&program, BPF_JGE, FIRST_X32_CALL, 0, 1);
    give(&program, REFUSE);
    for (size_t i = 0; i < WATCHED_CALL_COUNT; i++) {
        give_if(&program, watched_calls[i].number, ASK_WARDEN);
    }
    for (size_t i = 0; i < sizeof refused_calls / sizeof *refused_calls; i++) {
        give_if(&program, refused_calls[i], REFUSE);
    }
    branch(&program, BPF_JEQ, SYS_socket, 1, 0);
    give(&program, SECCOMP_RET_ALLOW);
    load(&program, offsetof(struct seccomp_data, args));
    for (size_t i = 0; i < sizeof socket_families / sizeof *socket_families; i++) {
        give_if(&program, socket_families[i], SECCOMP_RET_ALLOW);
    }
    give(&program, SECCOMP_RET_ERRNO | EAFNOSUPPORT);

    struct sock_fprog filter = {program.count, program.steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
        return -1;
    }
    // Since Linux 5.19 a signal need not interrupt a call that the warden is looking at.
    long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, NEW_LISTENER | WAIT_KILLABLE, &filter);
    return (int)(fd >= 0 ? fd
                         : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, NEW_LISTENER, &filter));
}
