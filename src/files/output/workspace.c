/* The private folders in which outputs are made. A folder's name follows from its output's, so that
 * the next run finds it without a search. Its owner holds a lock, which ends with the process.
 * Locks may not reach across a network, so the lock file is named after the host, and only that
 * host can take the folder for abandoned. */
#include "files/output/workspace.h"

#include "base/os.h"
#include "base/os_threads.h"

#include <errno.h>

#define LOCK_PATH_SIZE (IO_PATH_SIZE + 32)
#define MOST_SWEEPS 10 /* of a folder in which files keep appearing */

static vc_mutex list_lock;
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
    char host[VC_HOST_NAME_SIZE];
    vc_host_name(host);
    snprintf(path, LOCK_PATH_SIZE, "%s/lock-%016llx", folder, hash_of(host));
}

/* On a file system without locks, no folder ever counts as abandoned. */
static void remove_if_abandoned(const char *folder) {
    char path[LOCK_PATH_SIZE];
    const vc_file_info found = vc_inspect_entry(folder);
    if (found.kind != VC_FOLDER || !found.is_own) {
        return;
    }
    name_lock(folder, path);
    const vc_file_lock lock = vc_take_abandoned_lock(path);
    if (lock.is_held) {
        vc_remove_tree(folder);
    }
    vc_release_file_lock(lock);
}

static bool make_folder(io_workspace *space, const char *parent, const char *name) {
    snprintf(space->path, sizeof space->path, "%s.vicinal-unfinished-%016llx", parent,
             hash_of(name));
    remove_if_abandoned(space->path);
    bool ok = vc_make_folder(space->path);
    if (!ok && errno == EEXIST) {
        snprintf(space->path, sizeof space->path, "%s.vicinal-unfinished-XXXXXX", parent);
        ok = vc_make_unique_folder(space->path);
    }
    if (!ok) {
        space->path[0] = '\0';
        return false;
    }
    char lock_path[LOCK_PATH_SIZE];
    name_lock(space->path, lock_path);
    space->lock = vc_create_lock_file(lock_path);
    return true;
}

bool io_make_workspace(io_workspace *space, const char *parent, const char *name) {
    vc_lock(&list_lock);
    const bool ok = make_folder(space, parent, name);
    const int cause = errno;
    if (ok) {
        space->next = first_space;
        first_space = space;
    }
    vc_unlock(&list_lock);
    errno = cause;
    return ok;
}

/* Over a network, a folder with an open file cannot be removed. */
static void remove_folder(io_workspace *space) {
    char path[LOCK_PATH_SIZE];
    name_lock(space->path, path);
    vc_remove_file(path);
    vc_release_file_lock(space->lock);
    for (int i = 0; i < MOST_SWEEPS && vc_inspect_file(space->path).kind; i++) {
        vc_remove_tree(space->path);
    }
}

void io_remove_workspace(io_workspace *space) {
    vc_lock(&list_lock);
    for (io_workspace **link = &first_space; *link; link = &(*link)->next) {
        if (*link == space) {
            *link = space->next;
            remove_folder(space);
            space->path[0] = '\0';
            break;
        }
    }
    vc_unlock(&list_lock);
}

void io_abandon_workspaces(void) {
    vc_lock(&list_lock);
    for (io_workspace *space = first_space; space; space = space->next) {
        remove_folder(space);
    }
}
