/* Loading the tiles of a plane, of which each source has one. */
typedef struct vc_plane_tiles vc_planes;
struct vc_plane_tiles {
    static constexpr bool carries = false;

    template <int n, class stored>
    __device__ __forceinline__ vc_shared_tile<stored> &of(int) const {
        __shared__ vc_shared_tile<stored> tile;
        return tile;
    }
};

template <int bytes> VC_DEVICE void vc_start_copy(void *to, const char *from) {
#if __CUDA_ARCH__ >= 800
    const unsigned place = (unsigned)__cvta_generic_to_shared(to);
    if (bytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from));
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(place), "l"(from));
    }
#else
    if (bytes == 16) {
        *(uint4 *)to = *(const uint4 *)from;
    } else {
        *(uint32_t *)to = *(const uint32_t *)from;
    }
#endif
}

/* After this a thread sees the chunks that it has copied itself. */
VC_DEVICE void vc_await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#else
    asm volatile("" ::: "memory");
#endif
}

/* It may read up to 3 bytes on either side, unless `from` is aligned to 4. */
VC_DEVICE void vc_copy_chunk(void *to, const char *from) {
    const unsigned lead = (unsigned)(uint64_t)from % 16;
    if (lead == 0) {
        vc_start_copy<16>(to, from);
    } else if (lead % 4 == 0) {
        VC_UNROLL
        for (int i = 0; i < 16; i += 4) {
            vc_start_copy<4>((char *)to + i, from + i);
        }
    } else {
        const uint32_t *words = (const uint32_t *)(from - lead % 4);
        const uint32_t a = __ldg(words), b = __ldg(words + 1), c = __ldg(words + 2),
                       d = __ldg(words + 3), e = __ldg(words + 4), shift = lead % 4 * 8;
        *(uint4 *)to = make_uint4(__funnelshift_r(a, b, shift), __funnelshift_r(b, c, shift),
                                  __funnelshift_r(c, d, shift), __funnelshift_r(d, e, shift));
    }
}

/* `corner` and `height` are those of the computed cells. */
template <int n, class stored>
VC_DEVICE void vc_load_tile(const vc_rule_launch &job, const vc_planes &planes,
                            const vc_corner &corner, int height) {
    typedef vc_shared_tile<stored> tile;
    constexpr int across = tile::pitch / tile::chunk, spare = sizeof(stored) < 4 ? 3 : 0;
    stored *cells = planes.of<n, stored>(0).cells;
    const vc_cells &source = job.sources[n].cells;
    const vc_axis rows = vc_rows_of(job, n), cols = vc_cols_of(job, n);
    const int64_t top = corner.row - VC_RADIUS_ROWS, left = corner.col - tile::pad;
    const int64_t y0 = top - rows.first, x0 = left - cols.first;
    const bool is_dense = source.col_stride == sizeof(stored);
    const unsigned lines = height + 2 * VC_RADIUS_ROWS;

    if (is_dense && y0 >= 0 && y0 + lines <= rows.length && x0 >= spare &&
        x0 + tile::pitch + spare <= cols.length) {
        const char *first = vc_cell_at(&source, corner.layer, y0, x0);
        const auto chunk_at = [&](unsigned i) {
            return first + i / across * source.row_stride + i % across * 16;
        };
        if (((uint64_t)first | source.row_stride) % 16 == 0) {
#pragma unroll 1
            for (unsigned i = threadIdx.x; i < lines * across; i += VC_THREADS) {
                vc_start_copy<16>(cells + i * tile::chunk, chunk_at(i));
            }
            return;
        }
#pragma unroll 2
        for (unsigned i = threadIdx.x; i < lines * across; i += VC_THREADS) {
            vc_copy_chunk(cells + i * tile::chunk, chunk_at(i));
        }
        return;
    }
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < lines * across; i += VC_THREADS) {
        stored *to = cells + i * tile::chunk;
        const int64_t y = vc_locate(&rows, top + i / across), x = x0 + i % across * tile::chunk;
        const char *line = vc_cell_at(&source, corner.layer, y, 0);
        const char *from = line + x * (int64_t)sizeof(stored);
        const int margin = (uint64_t)from % 4 ? spare : 0;
        if (y == VC_OUTSIDE) {
            *(uint4 *)to = make_uint4(0, 0, 0, 0);
        } else if (is_dense && x >= margin && x + tile::chunk + margin <= cols.length) {
            vc_copy_chunk(to, from);
        } else {
            /* Cells farther from the results than the steps reach are not loaded. */
            const vc_box &box = job.box;
            const int64_t reach = job.steps * VC_RADIUS_COLS, start = cols.first + x;
            const int end = (int)vc_clamp(box.col + box.cols + reach - start, 0, tile::chunk);
#pragma unroll 1
            for (int k = (int)vc_clamp(box.col - reach - start, 0, end); k < end; k++) {
                const int64_t found = vc_locate(&cols, start + k);
                const char *cell = line + found * source.col_stride;
                if (sizeof(stored) == 4 && found != VC_OUTSIDE) {
                    vc_start_copy<4>(to + k, cell);
                } else {
                    to[k] = found == VC_OUTSIDE ? 0 : *(const stored *)cell;
                }
            }
        }
    }
}

/* Whether `test` holds for a cell among the chunks that this thread has copied. Cells that were not
 * loaded may count too, which costs only time. */
template <int n, class stored, class predicate>
VC_DEVICE bool vc_any_copied(const vc_planes &planes, int height, predicate test) {
    typedef vc_shared_tile<stored> tile;
    struct alignas(16) chunk_of_cells {
        stored cells[tile::chunk];
    };
    const chunk_of_cells *chunks = (const chunk_of_cells *)planes.of<n, stored>(0).cells;
    const unsigned count = (height + 2 * VC_RADIUS_ROWS) * (tile::pitch / tile::chunk);
    bool found = false;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < count; i += VC_THREADS) {
        const chunk_of_cells copied = chunks[i];
        VC_UNROLL
        for (int k = 0; k < tile::chunk; k++) {
            found |= test(copied.cells[k]);
        }
    }
    return found;
}

/* The same for the missing cells of the watched inputs that have a bit in `inputs`. */
VC_DEVICE bool vc_copied_missing(const vc_rule_launch &job, const vc_planes &planes, int height,
                                 uint32_t inputs) {
    const vc_rule_values *values = &job.values;
    bool found = false;
#define VC_SCAN_INPUT(n, stored, type, mask)                                                       \
    if constexpr (VC_WATCHED >> (n)&1) {                                                           \
        if (inputs >> (n)&1) {                                                                     \
            found |= vc_any_copied<n, stored>(                                                     \
                planes, height, [=](stored cell) { return vc_is_missing_##n(values, cell); });     \
            found |= (mask) != (n) && vc_any_copied<mask, uint8_t>(                                \
                                          planes, height, [](uint8_t cell) { return cell != 0; }); \
        }                                                                                          \
    }
    VC_INPUTS(VC_SCAN_INPUT)
    return found;
}
