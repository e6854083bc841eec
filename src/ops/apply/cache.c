/* An entry is named by its key's digest, and holds the key, the product, and a digest of both. It
 * is written elsewhere and renamed into place, so that processes may fill the cache at once. */
#include "ops/apply/cache.h"

#include "base/random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DAY (24 * 3600)
#define KEPT_DAYS 30
#define MOST_ENTRIES 2000
#define MOST_FILE_BYTES (256 << 20)
#define ENTRY_SUFFIX ".rule"
#define WORKSHOP_PREFIX "vicinal-work-"

uint64_t vc_digest(uint64_t seed, const char *bytes, size_t size) {
    uint64_t digest = vc_mix(seed + size);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < 8 ? size - at : 8);
        digest = vc_mix(digest ^ word) + VC_GOLDEN;
    }
    return digest;
}

bool vc_read_file(const char *path, vc_builder *bytes) {
    struct stat facts;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    const bool is_plain =
        fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size <= MOST_FILE_BYTES;
    char *room = is_plain ? vc_append_room(bytes, (size_t)facts.st_size) : NULL;
    const bool is_whole = room && read(file, room, (size_t)facts.st_size) == facts.st_size;
    close(file);
    return is_whole;
}

bool vc_write_file(const char *path, const char *bytes, size_t size) {
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) {
        return false;
    }
    ssize_t written = 0;
    while (size > 0 && (written = write(file, bytes, size)) > 0) {
        bytes += written;
        size -= (size_t)written;
    }
    return close(file) == 0 && size == 0;
}

bool vc_append_file_identity(vc_builder *identity, const char *path) {
    char real[PATH_MAX];
    struct stat facts;
    if (!realpath(path, real) || stat(real, &facts) != 0) {
        return false;
    }
    vc_append_format(identity, "%s %lld %lld\n", real, (long long)facts.st_size,
                     (long long)facts.st_mtime);
    return true;
}

/* Makes the folder if need be. False if there is none that the user alone controls. */
static bool find_cache(char folder[PATH_MAX]) {
    static const char *const places[][2] = {{"VICINAL_CACHE_DIR", "/rules"},
                                            {"XDG_CACHE_HOME", "/vicinal/rules"},
                                            {"HOME", "/.cache/vicinal/rules"}};
    char path[PATH_MAX - 64] = "";
    for (int i = 0; i < VC_COUNT(places) && !path[0]; i++) {
        const char *root = secure_getenv(places[i][0]);
        if (root && *root &&
            snprintf(path, sizeof path, "%s%s", root, places[i][1]) >= (int)sizeof path) {
            return false;
        }
    }
    struct stat facts;
    if (path[0] && stat(path, &facts) != 0) {
        for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            mkdir(path, 0700);
            *slash = '/';
        }
        mkdir(path, 0700);
    }
    return realpath(path, folder) && stat(folder, &facts) == 0 && S_ISDIR(facts.st_mode) &&
           facts.st_uid == geteuid() && !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

bool vc_workshop_open(vc_workshop *shop, int place) {
    const char *const others[VC_WORK_PLACES] = {NULL, secure_getenv("TMPDIR"), "/tmp", "/dev/shm"};
    char parent[PATH_MAX];
    return (place == 0 ? find_cache(parent) : others[place] && realpath(others[place], parent)) &&
           snprintf(shop->path, sizeof shop->path, "%s/" WORKSHOP_PREFIX "XXXXXX", parent) <
               (int)sizeof shop->path &&
           mkdtemp(shop->path);
}

void vc_workshop_close(const vc_workshop *shop) {
    const int cause = errno;
    DIR *folder = opendir(shop->path);
    if (folder) {
        for (const struct dirent *each = readdir(folder); each; each = readdir(folder)) {
            unlinkat(dirfd(folder), each->d_name, 0);
        }
        closedir(folder);
    }
    rmdir(shop->path);
    errno = cause;
}

vc_path vc_workshop_file(const vc_workshop *shop, const char *name) {
    vc_path path;
    snprintf(path.text, sizeof path.text, "%s/%.48s", shop->path, name);
    return path;
}

static vc_path entry_path(const char *folder, const vc_builder *key) {
    vc_path path;
    snprintf(path.text, sizeof path.text, "%s/%016llx" ENTRY_SUFFIX, folder,
             (unsigned long long)vc_digest(1, key->data, key->size));
    return path;
}

bool vc_cache_read(const vc_builder *key, vc_builder *product) {
    char folder[PATH_MAX];
    if (!find_cache(folder)) {
        return false;
    }
    const vc_path path = entry_path(folder, key);
    uint64_t digest = 0;
    if (!vc_read_file(path.text, product) || product->size < key->size + sizeof digest) {
        return false;
    }
    const size_t size = product->size - sizeof digest;
    memcpy(&digest, product->data + size, sizeof digest);
    if (digest != vc_digest(2, product->data, size) ||
        memcmp(product->data, key->data, key->size) != 0) {
        return false;
    }
    product->size = size - key->size;
    memmove(product->data, product->data + key->size, product->size);
    product->data[product->size] = '\0';
    utimensat(AT_FDCWD, path.text, NULL, 0); /* its time is that of its last use */
    return true;
}

/* Removes the entries that have not been used for so long, and the workshops of processes that
 * were killed. Gives the number of entries left. */
static int prune(const char *path, int seconds) {
    int left = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *each = folder ? readdir(folder) : NULL; each;
         each = readdir(folder)) {
        const char *name = each->d_name;
        struct stat facts;
        if (fstatat(dirfd(folder), name, &facts, AT_SYMLINK_NOFOLLOW) != 0) {
            continue;
        }
        const double age = difftime(time(NULL), facts.st_mtime);
        vc_workshop shop;
        if (strcmp(name + strspn(name, "0123456789abcdef"), ENTRY_SUFFIX) == 0) {
            left += age < seconds || unlinkat(dirfd(folder), name, 0) != 0;
        } else if (strstr(name, WORKSHOP_PREFIX) == name && S_ISDIR(facts.st_mode) && age > DAY &&
                   snprintf(shop.path, sizeof shop.path, "%s/%s", path, name) < PATH_MAX) {
            vc_workshop_close(&shop);
        }
    }
    if (folder) {
        closedir(folder);
    }
    return left;
}

void vc_cache_write(const vc_builder *key, const vc_builder *product) {
    char folder[PATH_MAX];
    vc_workshop shop;
    if (!find_cache(folder) || !vc_workshop_open(&shop, 0)) {
        return;
    }
    vc_builder entry = {.context = key->context};
    vc_append_bytes(&entry, key->data, key->size);
    vc_append_bytes(&entry, product->data, product->size);
    const uint64_t digest = vc_digest(2, entry.data, entry.size);
    vc_append_bytes(&entry, &digest, sizeof digest);
    const vc_path made = vc_workshop_file(&shop, "entry");
    const vc_path path = entry_path(folder, key);
    if (vc_built(&entry) == VICINAL_OK && vc_write_file(made.text, entry.data, entry.size)) {
        rename(made.text, path.text);
    }
    vc_builder_release(&entry);
    vc_workshop_close(&shop);
    for (int seconds = KEPT_DAYS * DAY; prune(folder, seconds) > MOST_ENTRIES && seconds > 0;) {
        seconds /= 4;
    }
}
