#include "store/local/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/memory.h"

#define QUIET_TIME MICROS_PER_SECOND

/* Where the kernel does not tell of writers, as for another user's file or a remote one. */
#define QUIET_TIME_UNSEEN (30 * MICROS_PER_SECOND)

typedef enum Writers { WRITERS_NONE, WRITERS_SOME, WRITERS_UNKNOWN } Writers;

/* These refuse a lease whenever their server has not delegated the file. */
static bool is_remote(int descriptor) {
    static const uint32_t NFS = 0x6969, CIFS = 0xFF534D42, SMB2 = 0xFE534D42;
    struct statfs system;
    uint32_t type = fstatfs(descriptor, &system) == 0 ? (uint32_t)system.f_type : 0;
    return type == NFS || type == CIFS || type == SMB2;
}

/* The kernel grants a read lease only while nobody writes. It announces a later writer with a signal, which must be one
 * that does not end the process. */
static Writers find_writers(int descriptor) {
    if (is_remote(descriptor) || fcntl(descriptor, F_SETSIG, SIGURG) != 0)
        return WRITERS_UNKNOWN;
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return WRITERS_NONE;
}

bool await_finished(int descriptor, const char *path, const Cancel *cancel, Error *error) {
    Writers writers = find_writers(descriptor);
    if (writers == WRITERS_SOME) {
        error_set(error, ERROR_CHANGED, "%s is still being written: a process has it open.", path);
        return ADVISE(error, "A run after that process has closed it loads it.");
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return FAIL_ERRNO(error, "Cannot read %s", path);
    int64_t quiet = writers == WRITERS_NONE ? QUIET_TIME : QUIET_TIME_UNSEEN;
    int64_t age = clock_now() - (status.st_mtim.tv_sec * MICROS_PER_SECOND + status.st_mtim.tv_nsec / 1000);
    /* A time far ahead was set by a program that had finished. */
    return llabs(age) >= quiet || cancel_sleep(cancel, quiet - age, error);
}
