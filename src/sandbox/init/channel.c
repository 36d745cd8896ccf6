#include "sandbox/init/channel.h"

#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(2 * sizeof(int))];
} Rights;

bool channel_send(int channel, const void *bytes, size_t size, const int *fds) {
    struct iovec data = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    Rights rights = {.space = {0}};
    if (fds) {
        rights.header.cmsg_len = CMSG_LEN(2 * sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), fds, 2 * sizeof(int));
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    return sendmsg(channel, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t channel_receive(int channel, void *bytes, size_t size, int fds[2]) {
    struct iovec data = {bytes, size};
    Rights rights = {.space = {0}};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    ssize_t received = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    fds[0] = fds[1] = -1;
    if (received >= 0 && rights.header.cmsg_len == CMSG_LEN(2 * sizeof(int))) {
        memcpy(fds, rights.space + CMSG_LEN(0), 2 * sizeof(int));
    }
    return received;
}
