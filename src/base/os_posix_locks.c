/* Locks between processes, through flock. A lock's handle is a descriptor, or −1. */
#include "base/os.h"
#include "base/os_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAUSE_SECONDS 1e-3

static bool try_lock(int file) { return file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0; }

vc_file_lock vc_lock_folder(const char *path, double seconds) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_held = try_lock(folder);
    for (int pauses = (int)(seconds / PAUSE_SECONDS);
         pauses > 0 && folder >= 0 && !is_held && errno == EWOULDBLOCK; pauses--) {
        vc_sleep(PAUSE_SECONDS);
        is_held = try_lock(folder);
    }
    return (vc_file_lock){is_held, folder};
}

vc_file_lock vc_create_lock_file(const char *path) {
    char first[2 * VC_PATH_SIZE];
    snprintf(first, sizeof first, "%s.new", path);
    const int file = open(first, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (vc_file_lock){try_lock(file) && rename(first, path) == 0, file};
}

/* If the file has lost its name since it was opened, its process did not die, but removed it. */
vc_file_lock vc_take_abandoned_lock(const char *path) {
    struct stat found;
    const int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return (vc_file_lock){try_lock(file) && fstat(file, &found) == 0 && found.st_nlink > 0, file};
}

void vc_release_file_lock(vc_file_lock lock) {
    if (lock.handle >= 0) {
        close((int)lock.handle);
    }
}
