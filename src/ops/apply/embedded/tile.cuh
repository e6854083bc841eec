/* A block's tile of each source, in shared memory. Up to VC_TILE_ROWS × VC_TILE_COLS cells are
 * computed. Around them lies the radius, which on a plane is widened across to whole chunks of
 * 16 bytes. */
template <class stored> struct vc_shared_tile {
    static constexpr int chunk = VC_VOLUME ? 1 : 16 / sizeof(stored);
    static constexpr int pad = (VC_RADIUS_COLS + chunk - 1) / chunk * chunk;
    static constexpr int rows = VC_TILE_ROWS + 2 * VC_RADIUS_ROWS, pitch = VC_TILE_COLS + 2 * pad;
    alignas(16) stored cells[rows * pitch];

    __device__ __forceinline__ stored *at(int y, int x) {
        return cells + (y + VC_RADIUS_ROWS) * pitch + pad + x;
    }
};

#define VC_IS_UPDATED(n) (VC_UPDATED >> (n)&1)
