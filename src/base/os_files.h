/* Files and folders. Paths are UTF-8. A function that fails leaves the cause in errno. */
#ifndef VC_BASE_OS_FILES_H
#define VC_BASE_OS_FILES_H

#include "base/portable.h"

#include <stdio.h>

/* The room for the longest path, and for the longest name in a folder, with the final zero byte. */
#define VC_PATH_SIZE 4096
#define VC_NAME_SIZE 256

/* What is at a path */

typedef enum vc_file_kind {
    VC_NO_FILE, /* or one that cannot be reached; errno tells which */
    VC_REGULAR_FILE,
    VC_FOLDER,
    VC_SYMBOLIC_LINK,
    VC_SPECIAL_FILE /* such as a pipe or a device */
} vc_file_kind;

typedef struct vc_file_info {
    vc_file_kind kind;
    int64_t size;
    int64_t modified;        /* in seconds since 1970 */
    uint64_t device, number; /* together they identify the file, whatever its names */
    bool is_own;             /* the user of this process owns it */
    bool others_may_write;
} vc_file_info;

/* vc_inspect_file follows symbolic links, and vc_inspect_entry does not follow the last one. */
vc_file_info vc_inspect_file(const char *path);
vc_file_info vc_inspect_entry(const char *path);

/* Whether `path` leads to the file that `other` describes. */
bool vc_is_same_file(const char *path, const vc_file_info *other);

/* The absolute path of an existing file, with no symbolic link in it. */
bool vc_real_path(const char *path, char real[VC_PATH_SIZE]);

/* Streams. They are binary, and programs that this one starts do not inherit them. */

typedef enum vc_file_mode {
    VC_TO_READ,
    VC_TO_WRITE,         /* it creates the file, or empties it */
    VC_TO_WRITE_AND_READ /* likewise */
} vc_file_mode;

FILE *vc_open_file(const char *path, vc_file_mode mode);

/* Opens for reading, but gives NULL for a folder, a device or a pipe, and never waits for one. */
FILE *vc_open_regular_file(const char *path, int64_t *size);

/* Opens an empty file in `folder` for writing and reading. It vanishes when it is closed, or when
 * the process ends in any way. */
FILE *vc_open_temporary_file(const char *folder);

/* Opens a copy of `text` for reading. It need not work with vc_read_at. */
FILE *vc_open_text(const char *text);

/* ftell, and fseek from the start, for files of any size. */
int64_t vc_tell(FILE *file);
bool vc_seek(FILE *file, int64_t offset);

/* These two pass by the stream's buffer, and leave its position alone. vc_read_at returns the count
 * of bytes that it read, which is short only at the end of the file, or −1. */
int64_t vc_read_at(FILE *file, int64_t offset, void *bytes, size_t count);
bool vc_write_at(FILE *file, int64_t offset, const void *bytes, size_t count);

/* Whole files */

/* Writes a file that only the user can read. It fails if the name is taken. */
bool vc_write_private_file(const char *path, const void *bytes, size_t count);

/* Flushes the file at `path` to disk, and gives it the permissions of `old`, if that exists. */
bool vc_prepare_replacement(const char *path, const char *old);

/* Moves a file in one step, within a file system, and replaces whatever was at `to`. */
bool vc_move_file(const char *from, const char *to);

/* Fails with EEXIST rather than replace a file, wherever the file system can promise that. */
bool vc_move_to_new_name(const char *from, const char *to);

/* Lets `file` also be read under the new path `alias`, until that is passed to vc_remove_file. */
bool vc_alias_file(const char *file, const char *alias);

/* Sets the time of modification to now. */
void vc_touch_file(const char *path);

bool vc_remove_file(const char *path);

/* Folders. Only the user can reach those that are made here. */

/* It fails with EEXIST if the name is taken. */
bool vc_make_folder(const char *path);

/* Replaces the XXXXXX with which `path` ends, so that the name is new. */
bool vc_make_unique_folder(char *path);

/* Removes as much as it can of a folder and all that is in it. It follows no symbolic link. */
void vc_remove_tree(const char *path);

/* The names in a folder, without "." and "..", in a list that ends in NULL; or NULL. One call of
 * free releases it all. */
char **vc_list_folder(const char *path);

/* The first file below `folder` that matches a pattern, in which * stands for any part of a
 * name. */
bool vc_find_file(const char *folder, const char *pattern, char path[VC_PATH_SIZE]);

/* Calls `work` with a path to `folder` that tells nothing of where it lies, if there can be one. */
bool vc_work_under_alias(const char *folder, bool (*work)(const char *alias, void *user),
                         void *user);

/* Usual places */

/* The folder below which the user's programs keep their caches. It may not exist yet. False if
 * there is none. */
bool vc_user_cache_folder(char path[VC_PATH_SIZE]);

/* The folders to try in turn for small temporary files. Any of them may be NULL. */
#define VC_TEMPORARY_FOLDERS 3
const char *vc_temporary_folder(int choice);

/* The folder for temporary files that may be larger than memory. */
const char *vc_large_temporary_folder(void);

/* Locks between processes. A lock ends with the process that holds it. The functions that take one
 * always return a value for vc_release_file_lock, even on a file system without locks. */

typedef struct vc_file_lock {
    bool is_held;
    intptr_t handle;
} vc_file_lock;

/* Gives up after waiting for about `seconds`. */
vc_file_lock vc_lock_folder(const char *path, double seconds);

/* Creates a file that shows that this process is alive. It appears at `path` only once it is
 * locked.
 */
vc_file_lock vc_create_lock_file(const char *path);

/* Holds the lock only if such a file is at `path`, and the process that created it has died. */
vc_file_lock vc_take_abandoned_lock(const char *path);

void vc_release_file_lock(vc_file_lock lock);

#endif
