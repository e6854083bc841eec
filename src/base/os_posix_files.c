/* Inspecting, opening, reading, writing and moving files. */
#include "base/os_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(VC_PATH_SIZE >= PATH_MAX && VC_NAME_SIZE > NAME_MAX, "paths need more room");
_Static_assert(sizeof(off_t) == sizeof(int64_t), "offsets need 64 bits");

static vc_file_info describe(const struct stat *found) {
    return (vc_file_info){.kind = S_ISREG(found->st_mode)   ? VC_REGULAR_FILE
                                  : S_ISDIR(found->st_mode) ? VC_FOLDER
                                  : S_ISLNK(found->st_mode) ? VC_SYMBOLIC_LINK
                                                            : VC_SPECIAL_FILE,
                          .size = found->st_size,
                          .modified = found->st_mtime,
                          .device = found->st_dev,
                          .number = found->st_ino,
                          .is_own = found->st_uid == geteuid(),
                          .others_may_write = found->st_mode & (S_IWGRP | S_IWOTH)};
}

vc_file_info vc_inspect_file(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 ? describe(&found) : (vc_file_info){.kind = VC_NO_FILE};
}

vc_file_info vc_inspect_entry(const char *path) {
    struct stat found;
    return lstat(path, &found) == 0 ? describe(&found) : (vc_file_info){.kind = VC_NO_FILE};
}

bool vc_is_same_file(const char *path, const vc_file_info *other) {
    const vc_file_info found = vc_inspect_file(path);
    return found.kind && found.device == other->device && found.number == other->number;
}

bool vc_real_path(const char *path, char real[VC_PATH_SIZE]) { return realpath(path, real); }

FILE *vc_open_file(const char *path, vc_file_mode mode) {
    return fopen(path, mode == VC_TO_READ ? "rbe" : mode == VC_TO_WRITE ? "wbe" : "w+be");
}

/* It owns the descriptor, which may be −1. */
static FILE *stream_of(int descriptor, const char *mode) {
    FILE *file = descriptor >= 0 ? fdopen(descriptor, mode) : NULL;
    if (!file && descriptor >= 0) {
        close(descriptor);
    }
    return file;
}

/* Opening a device may have effects, so the kind is tested before. The path may be given to another
 * file meanwhile, so it is tested afterwards too. */
FILE *vc_open_regular_file(const char *path, int64_t *size) {
    if (vc_inspect_file(path).kind != VC_REGULAR_FILE) {
        return NULL;
    }
    struct stat found;
    FILE *file = stream_of(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), "rb");
    if (file && fstat(fileno(file), &found) == 0 && S_ISREG(found.st_mode)) {
        *size = found.st_size;
        return file;
    }
    if (file) {
        fclose(file);
    }
    return NULL;
}

FILE *vc_open_temporary_file(const char *folder) {
    char path[VC_PATH_SIZE];
    snprintf(path, sizeof path, "%s/vicinal-XXXXXX", folder);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path);
    }
    return stream_of(descriptor, "r+b");
}

FILE *vc_open_text(const char *text) {
    FILE *file = fmemopen(NULL, strlen(text) + 1, "w+");
    if (file && (fputs(text, file) < 0 || !vc_seek(file, 0))) {
        fclose(file);
        return NULL;
    }
    return file;
}

int64_t vc_tell(FILE *file) { return ftello(file); }

bool vc_seek(FILE *file, int64_t offset) { return fseeko(file, offset, SEEK_SET) == 0; }

int64_t vc_read_at(FILE *file, int64_t offset, void *bytes, size_t count) {
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done < count; done += (size_t)got) {
        got = pread(fileno(file), (char *)bytes + done, count - done, offset + (off_t)done);
        if (got < 0) {
            return -1;
        }
    }
    return (int64_t)done;
}

static bool write_all(int descriptor, off_t offset, const char *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        const ssize_t put = pwrite(descriptor, bytes + done, count - done, offset + (off_t)done);
        if (put <= 0) {
            errno = put ? errno : ENOSPC;
            return false;
        }
        done += (size_t)put;
    }
    return true;
}

bool vc_write_at(FILE *file, int64_t offset, const void *bytes, size_t count) {
    return write_all(fileno(file), offset, bytes, count);
}

bool vc_write_private_file(const char *path, const void *bytes, size_t count) {
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) {
        return false;
    }
    const bool is_written = write_all(file, 0, bytes, count);
    return close(file) == 0 && is_written;
}

bool vc_prepare_replacement(const char *path, const char *old) {
    struct stat found;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    if (stat(old, &found) == 0) {
        fchmod(file, found.st_mode & 0777);
    }
    const bool is_flushed = fsync(file) == 0 || errno == EINVAL;
    const int cause = errno;
    close(file);
    errno = cause;
    return is_flushed;
}

bool vc_move_file(const char *from, const char *to) { return rename(from, to) == 0; }

bool vc_move_to_new_name(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
        return true;
    }
    if (errno != EEXIST && link(from, to) == 0) {
        unlink(from);
        return true;
    }
    return errno != EEXIST && rename(from, to) == 0;
}

bool vc_alias_file(const char *file, const char *alias) {
    char real[VC_PATH_SIZE];
    return realpath(file, real) && symlink(real, alias) == 0;
}

void vc_touch_file(const char *path) { utimensat(AT_FDCWD, path, NULL, 0); }

bool vc_remove_file(const char *path) { return unlink(path) == 0; }
