/* A folder's name follows from its output's, so that the next run finds it without a search. Its
 * owner holds a lock, which ends with the process. Locks may not reach across a network, so the
 * lock is named after the host, and only that host takes the folder for abandoned. */
#include "files/output/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_PATH_SIZE (IO_PATH_SIZE + 32)
#define MOST_SWEEPS 10 /* of a folder in which files keep appearing */

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static io_workspace *first_space;

static unsigned long long hash_of(const char *text) {
    uint64_t hash = 0;
    for (; *text; text++) {
        hash = (hash + (unsigned char)*text) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash;
}

static void name_lock(const char *folder, char path[LOCK_PATH_SIZE]) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    snprintf(path, LOCK_PATH_SIZE, "%s/lock-%016llx", folder, hash_of(host));
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk) {
    (void)found, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_if_abandoned(const char *folder) {
    char path[LOCK_PATH_SIZE];
    struct stat found;
    if (lstat(folder, &found) != 0 || !S_ISDIR(found.st_mode) || found.st_uid != geteuid()) {
        return;
    }
    name_lock(folder, path);
    const int lock = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (lock < 0) {
        return;
    }
    /* A lock with no name has been let go by a run that cleared the folder itself. */
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 && fstat(lock, &found) == 0 && found.st_nlink > 0) {
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
    close(lock);
}

/* The lock gets its name only once it is held. Where there are no locks, nothing is ever removed.
 */
static int take_lock(const char *folder) {
    char first[LOCK_PATH_SIZE];
    char path[LOCK_PATH_SIZE];
    snprintf(first, sizeof first, "%s/lock", folder);
    name_lock(folder, path);
    const int lock = open(first, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) {
        rename(first, path);
    }
    return lock;
}

static bool make_folder(io_workspace *space, const char *parent, const char *name) {
    snprintf(space->path, sizeof space->path, "%s.vicinal-unfinished-%016llx", parent,
             hash_of(name));
    remove_if_abandoned(space->path);
    bool ok = mkdir(space->path, 0700) == 0;
    if (!ok && errno == EEXIST) {
        snprintf(space->path, sizeof space->path, "%s.vicinal-unfinished-XXXXXX", parent);
        ok = mkdtemp(space->path);
    }
    if (!ok) {
        space->path[0] = '\0';
        return false;
    }
    space->lock = take_lock(space->path);
    return true;
}

bool io_make_workspace(io_workspace *space, const char *parent, const char *name) {
    pthread_mutex_lock(&list_lock);
    const bool ok = make_folder(space, parent, name);
    const int cause = errno;
    if (ok) {
        space->next = first_space;
        first_space = space;
    }
    pthread_mutex_unlock(&list_lock);
    errno = cause;
    return ok;
}

/* Over a network, a folder with an open file cannot be removed. */
static void remove_folder(io_workspace *space) {
    char path[LOCK_PATH_SIZE];
    name_lock(space->path, path);
    unlink(path);
    if (space->lock >= 0) {
        close(space->lock);
    }
    for (int i = 0; i < MOST_SWEEPS && access(space->path, F_OK) == 0; i++) {
        nftw(space->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
}

void io_remove_workspace(io_workspace *space) {
    pthread_mutex_lock(&list_lock);
    for (io_workspace **link = &first_space; *link; link = &(*link)->next) {
        if (*link == space) {
            *link = space->next;
            remove_folder(space);
            space->path[0] = '\0';
            break;
        }
    }
    pthread_mutex_unlock(&list_lock);
}

void io_abandon_workspaces(void) {
    pthread_mutex_lock(&list_lock);
    for (io_workspace *space = first_space; space; space = space->next) {
        remove_folder(space);
    }
}
