/* Inflating zlib and gzip streams. */
#include "files/packed.h"

#include "base/portable.h"

#include <limits.h>
#ifdef VC_HAVE_ZLIB
#include <zlib.h>
#endif

#define CHUNK_BYTES (1 << 16)
#define TRUSTED_BYTES (32 << 20)
#define TRUSTED_INFLATION 4

#ifdef VC_HAVE_ZLIB
static void refill(z_stream *stream, io_packed *packed, Bytef chunk[CHUNK_BYTES]) {
    while (packed->size <= 0) {
        if (!packed->next || !packed->next(packed)) {
            return;
        }
    }
    int64_t count = vc_min(packed->size, CHUNK_BYTES);
    if (!packed->bytes) {
        count = vc_max(vc_read_at(packed->file, packed->start, chunk, (size_t)count), 0);
    }
    stream->next_in = packed->bytes ? (Bytef *)packed->bytes + packed->start : chunk;
    stream->avail_in = (uInt)count;
    packed->start += count;
    packed->size -= count;
}

int64_t io_unpack(io_packed packed, void *to, int64_t most, bool *is_complete) {
    Bytef chunk[CHUNK_BYTES];
    Bytef nowhere[CHUNK_BYTES];
    z_stream stream = {0};
    int64_t made = 0;
    int status = inflateInit2(&stream, 15 + 32); /* zlib's wrapper or gzip's */
    while (status == Z_OK) {
        if (stream.avail_in == 0) {
            refill(&stream, &packed, chunk);
        }
        const int64_t room = vc_min(most - made, to ? INT_MAX : CHUNK_BYTES);
        stream.next_out = to ? (Bytef *)to + made : nowhere;
        stream.avail_out = (uInt)room;
        status = inflate(&stream, Z_NO_FLUSH);
        made += room - stream.avail_out;
    }
    inflateEnd(&stream);
    *is_complete = status == Z_STREAM_END;
    return made;
}
#else
int64_t io_unpack(io_packed packed, void *to, int64_t most, bool *is_complete) {
    (void)packed, (void)to, (void)most;
    *is_complete = false;
    return -1;
}
#endif

bool io_may_hold(io_packed packed, double bytes, double memory) {
    double stored = (double)packed.size;
    for (io_packed part = packed; part.next && part.next(&part);) {
        stored += (double)part.size;
    }
    if (bytes > IO_MOST_INFLATION * stored) {
        return false;
    }
    if (memory <= fmax(TRUSTED_BYTES, TRUSTED_INFLATION * stored)) {
        return true;
    }
    bool is_complete = false;
    const int64_t made = io_unpack(packed, NULL, (int64_t)bytes, &is_complete);
    return made < 0 || made == (int64_t)bytes;
}
