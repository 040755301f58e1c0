// Preloaded into Chromium, so that it does not hear of changes to the host's interfaces. At each of them it would
// abort all of its requests, even those to loopback, and other tests make and remove Docker networks all the time.
#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int family, int type, int protocol) {
    if (family == AF_NETLINK && protocol == NETLINK_ROUTE) {
        errno = EAFNOSUPPORT;
        return -1;
    }
    return syscall(SYS_socket, family, type, protocol);
}
