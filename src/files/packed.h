/* Streams that zlib or gzip has compressed. */
#ifndef VC_FILES_PACKED_H
#define VC_FILES_PACKED_H

#include "files/format.h"

typedef struct io_packed io_packed;

struct io_packed {
    const char *bytes; /* if NULL, the stream is in `file`, whose position is left alone */
    FILE *file;
    int64_t start, size;
    bool (*next)(io_packed *packed); /* moves on to its next part, if it has one; or NULL */
};

/* Unpacks the first `most` bytes, into `to` unless that is NULL, and gives how many there were: −1
 * in a build without zlib. *is_complete tells whether the stream ended there, with a right check
 * sum. */
int64_t io_unpack(io_packed packed, void *to, int64_t most, bool *is_complete);

/* False if the stream is found to hold fewer than `bytes`. If reading it would take much more
 * `memory` than its stored size, it is first inflated and discarded, so that a header that lies
 * about the size costs no memory. */
bool io_may_hold(io_packed packed, double bytes, double memory);

#endif
