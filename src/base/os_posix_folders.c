/* Making, listing, searching and removing folders, and the usual places for caches and scratch. */
#include "base/os.h"
#include "base/os_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ALIAS_DESCRIPTOR 200

bool vc_make_folder(const char *path) { return mkdir(path, 0700) == 0; }

bool vc_make_unique_folder(char *path) { return mkdtemp(path); }

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place) {
    (void)found, (void)kind, (void)place;
    remove(path);
    return 0;
}

void vc_remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static int is_listed(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

char **vc_list_folder(const char *path) {
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_listed, NULL);
    if (count < 0) {
        return NULL;
    }
    size_t bytes = ((size_t)count + 1) * sizeof(char *);
    for (int i = 0; i < count; i++) {
        bytes += strlen(entries[i]->d_name) + 1;
    }
    char **names = calloc(bytes, 1);
    char *text = names ? (char *)(names + count + 1) : NULL;
    for (int i = 0; i < count; i++) {
        if (names) {
            const size_t size = strlen(entries[i]->d_name) + 1;
            names[i] = memcpy(text, entries[i]->d_name, size);
            text += size;
        }
        free(entries[i]);
    }
    free(entries);
    return names;
}

bool vc_find_file(const char *folder, const char *pattern, char path[VC_PATH_SIZE]) {
    char whole[3 * VC_PATH_SIZE];
    size_t used = 0;
    for (size_t i = 0; folder[i] && i < VC_PATH_SIZE; i++) {
        if (strchr("*?[\\", folder[i])) {
            whole[used++] = '\\';
        }
        whole[used++] = folder[i];
    }
    snprintf(whole + used, sizeof whole - used, "/%s", pattern);
    glob_t matches = {0};
    const bool found = glob(whole, 0, NULL, &matches) == 0;
    if (found) {
        snprintf(path, VC_PATH_SIZE, "%s", matches.gl_pathv[0]);
    }
    globfree(&matches);
    return found;
}

/* The descriptor gets a high number, which is then most often the same in every run. */
bool vc_work_under_alias(const char *folder, bool (*work)(const char *alias, void *user),
                         void *user) {
    const int low = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int high = low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, ALIAS_DESCRIPTOR);
    char alias[40];
    snprintf(alias, sizeof alias, "/proc/self/fd/%d", high);
    const bool ok = work(vc_inspect_file(alias).kind == VC_FOLDER ? alias : folder, user);
    if (high >= 0) {
        close(high);
    }
    if (low >= 0) {
        close(low);
    }
    return ok;
}

bool vc_user_cache_folder(char path[VC_PATH_SIZE]) {
    static const char *const places[][2] = {{"XDG_CACHE_HOME", ""}, {"HOME", "/.cache"}};
    for (int i = 0; i < VC_COUNT(places); i++) {
        const char *root = vc_trusted_variable(places[i][0]);
        if (root && *root) {
            return snprintf(path, VC_PATH_SIZE, "%s%s", root, places[i][1]) < VC_PATH_SIZE;
        }
    }
    return false;
}

const char *vc_temporary_folder(int choice) {
    return choice == 0 ? vc_trusted_variable("TMPDIR") : choice == 1 ? "/tmp" : "/dev/shm";
}

/* The default is not /tmp, which is often held in memory itself. */
const char *vc_large_temporary_folder(void) {
    const char *named = getenv("TMPDIR");
    return named && *named ? named : "/var/tmp";
}
