/* The disk cache of compiled rules. An entry is named by its key's digest, and holds the key, the
 * compiler's product, and a digest of both. It is written elsewhere and renamed into place, so that
 * several processes may fill the cache at once. */
#include "ops/apply/cache.h"

#include "base/os.h"
#include "base/random.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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
    int64_t size = 0;
    FILE *file = vc_open_regular_file(path, &size);
    if (!file) {
        return false;
    }
    char *room = size <= MOST_FILE_BYTES ? vc_append_room(bytes, (size_t)size) : NULL;
    const bool is_whole = room && vc_read_at(file, 0, room, (size_t)size) == size;
    fclose(file);
    return is_whole;
}

bool vc_append_file_identity(vc_builder *identity, const char *path) {
    char real[VC_PATH_SIZE];
    const vc_file_info found = vc_inspect_file(path);
    if (!found.kind || !vc_real_path(path, real)) {
        return false;
    }
    vc_append_format(identity, "%s %lld %lld\n", real, (long long)found.size,
                     (long long)found.modified);
    return true;
}

/* Makes the folder if need be. False if there is none that the user alone controls. */
static bool find_cache(char folder[VC_PATH_SIZE]) {
    const char *given = vc_trusted_variable("VICINAL_CACHE_DIR");
    const bool is_given = given && *given;
    char path[VC_PATH_SIZE - 64];
    if ((!is_given && !vc_user_cache_folder(folder)) ||
        snprintf(path, sizeof path, is_given ? "%s/rules" : "%s/vicinal/rules",
                 is_given ? given : folder) >= (int)sizeof path) {
        return false;
    }
    if (!vc_inspect_file(path).kind) {
        for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            vc_make_folder(path);
            *slash = '/';
        }
        vc_make_folder(path);
    }
    if (!vc_real_path(path, folder)) {
        return false;
    }
    const vc_file_info found = vc_inspect_file(folder);
    return found.kind == VC_FOLDER && found.is_own && !found.others_may_write;
}

bool vc_workshop_open(vc_workshop *shop, int place) {
    const char *other = place > 0 ? vc_temporary_folder(place - 1) : NULL;
    char parent[VC_PATH_SIZE];
    return (place == 0 ? find_cache(parent) : other && vc_real_path(other, parent)) &&
           snprintf(shop->path, sizeof shop->path, "%s/" WORKSHOP_PREFIX "XXXXXX", parent) <
               (int)sizeof shop->path &&
           vc_make_unique_folder(shop->path);
}

void vc_workshop_close(const vc_workshop *shop) {
    const int cause = errno;
    vc_remove_tree(shop->path);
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
    char folder[VC_PATH_SIZE];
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
    vc_touch_file(path.text); /* eviction goes by the time of last use */
    return true;
}

/* Removes the entries that have not been used for so long, and the workshops of processes that
 * were killed. Gives the number of entries left. */
static int evict(const char *folder, int seconds) {
    int left = 0;
    char **names = vc_list_folder(folder);
    for (int i = 0; names && names[i]; i++) {
        const char *name = names[i];
        char path[VC_PATH_SIZE + VC_NAME_SIZE];
        snprintf(path, sizeof path, "%s/%s", folder, name);
        const vc_file_info found = vc_inspect_entry(path);
        const int64_t age = (int64_t)time(NULL) - found.modified;
        if (found.kind && strcmp(name + strspn(name, "0123456789abcdef"), ENTRY_SUFFIX) == 0) {
            left += age < seconds || !vc_remove_file(path);
        } else if (found.kind == VC_FOLDER && strstr(name, WORKSHOP_PREFIX) == name && age > DAY) {
            vc_remove_tree(path);
        }
    }
    free(names);
    return left;
}

void vc_cache_write(const vc_builder *key, const vc_builder *product) {
    char folder[VC_PATH_SIZE];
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
    if (vc_built(&entry) == VICINAL_OK &&
        vc_write_private_file(made.text, entry.data, entry.size)) {
        vc_move_file(made.text, path.text);
    }
    vc_builder_release(&entry);
    vc_workshop_close(&shop);
    for (int seconds = KEPT_DAYS * DAY; evict(folder, seconds) > MOST_ENTRIES && seconds > 0;) {
        seconds /= 4;
    }
}
