// The system calls that the monitor sees. Init's filter and the warden's reader share this table.
#ifndef ASSAY_SANDBOX_INIT_WATCHED_H
#define ASSAY_SANDBOX_INIT_WATCHED_H

#include <sys/syscall.h>

// Newer than the oldest headers that assay builds with, and the same on every architecture.
enum {
    CALL_IO_URING_SETUP = 425,
    CALL_CLOSE_RANGE = 436,
    CALL_OPENAT2 = 437,
    CALL_MEMFD_SECRET = 447,
    CALL_FCHMODAT2 = 452,
};

typedef enum {
    ACT_OPEN,     // its flags follow the path
    ACT_OPEN_HOW, // a pointer to them does
    ACT_RUN,
    ACT_CHANGE, // what the path leads to
    ACT_ENTRY,  // makes or removes the name itself
    ACT_MOVE,   // or link; a second path follows in the same form
    ACT_CONNECT,
} Act;

typedef struct {
    int number;
    Act act;
    int path;      // which argument it is
    int is_at_dir; // 1 if the argument before that is a folder's descriptor
} WatchedCall;

static const WatchedCall watched_calls[] = {
    {SYS_openat, ACT_OPEN, 1, 1},     {CALL_OPENAT2, ACT_OPEN_HOW, 1, 1},
    {SYS_execve, ACT_RUN, 0, 0},      {SYS_execveat, ACT_RUN, 1, 1},
    {SYS_connect, ACT_CONNECT, 1, 0}, {SYS_truncate, ACT_CHANGE, 0, 0},
    {SYS_fchmodat, ACT_CHANGE, 1, 1}, {CALL_FCHMODAT2, ACT_CHANGE, 1, 1},
    {SYS_fchownat, ACT_CHANGE, 1, 1}, {SYS_unlinkat, ACT_ENTRY, 1, 1},
    {SYS_mkdirat, ACT_ENTRY, 1, 1},   {SYS_mknodat, ACT_ENTRY, 1, 1},
    {SYS_symlinkat, ACT_ENTRY, 2, 1}, {SYS_renameat, ACT_MOVE, 1, 1},
    {SYS_renameat2, ACT_MOVE, 1, 1},  {SYS_linkat, ACT_MOVE, 1, 1},
#ifdef SYS_open
    {SYS_open, ACT_OPEN, 0, 0},       {SYS_creat, ACT_CHANGE, 0, 0},
    {SYS_chmod, ACT_CHANGE, 0, 0},    {SYS_chown, ACT_CHANGE, 0, 0},
    {SYS_unlink, ACT_ENTRY, 0, 0},    {SYS_rmdir, ACT_ENTRY, 0, 0},
    {SYS_mkdir, ACT_ENTRY, 0, 0},     {SYS_mknod, ACT_ENTRY, 0, 0},
    {SYS_symlink, ACT_ENTRY, 1, 0},   {SYS_rename, ACT_MOVE, 0, 0},
    {SYS_link, ACT_MOVE, 0, 0},
#endif
};

enum { WATCHED_CALL_COUNT = sizeof watched_calls / sizeof watched_calls[0] };

#endif
