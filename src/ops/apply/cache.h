/* Compiled rules on disk, in a folder that only the user can reach. The cache may be missing or
 * damaged at any time, which costs only a compilation. */
#ifndef VC_OPS_APPLY_CACHE_H
#define VC_OPS_APPLY_CACHE_H

#include "base/os_files.h"
#include "ops/apply/builder.h"

uint64_t vc_digest(uint64_t seed, const char *bytes, size_t size);

bool vc_cache_read(const vc_builder *key, vc_builder *product);
void vc_cache_write(const vc_builder *key, const vc_builder *product);

/* A workshop is a new private folder for temporary files. There are VC_WORK_PLACES places to try
 * for one, since some may be full, or allow no code to be loaded. */
#define VC_WORK_PLACES (1 + VC_TEMPORARY_FOLDERS)
typedef struct vc_workshop {
    char path[VC_PATH_SIZE];
} vc_workshop;

bool vc_workshop_open(vc_workshop *shop, int place);
void vc_workshop_close(const vc_workshop *shop);

/* The path of a file in a workshop. Its name must be short. */
typedef struct vc_path {
    char text[VC_PATH_SIZE + 64];
} vc_path;

vc_path vc_workshop_file(const vc_workshop *shop, const char *name);

/* Appends the whole of a regular file. */
bool vc_read_file(const char *path, vc_builder *bytes);

/* Appends a file's real path, size and time, which tell one version of it from the next. False if
 * the file is not there. */
bool vc_append_file_identity(vc_builder *identity, const char *path);

#endif
