/* The arithmetic of the tuned paths, in the type `real`. They all use this one order of operations,
 * and so give the same bits. A C file defines `real` as float or double before it includes this
 * one, and CUDA includes it in a template. NaN stands for a missing value. */

typedef struct slope {
    real x, y;
    bool is_hole;
} slope;

VC_INLINE real absolute(real value) {
    return sizeof(real) == 4 ? (real)fabsf((float)value) : (real)fabs(value);
}

VC_INLINE real real_value(uint64_t bits, vicinal_type type) {
    return sizeof(real) == 4 ? (real)vc_bits_float_value(bits, type)
                             : (real)vc_bits_value(bits, type);
}

/* The gradient at a pixel. Each pointer is to the middle one of three pixels in its row. */
VC_INLINE slope slope_at(const real *above, const real *row, const real *below, real side,
                         real middle) {
    const real x =
        ((above[1] - above[-1]) + (below[1] - below[-1])) * side + (row[1] - row[-1]) * middle;
    const real y =
        ((below[-1] - above[-1]) + (below[1] - above[1])) * side + (below[0] - above[0]) * middle;
    const slope found = {x, y, (bool)((x != x) | (y != y) | (row[0] != row[0]))};
    return found;
}

/* The gradient's magnitude. For L2, scaling by a power of two keeps the squares from overflowing or
 * underflowing. */
VC_INLINE real magnitude_of(slope g, bool is_l2) {
    const real sum = absolute(g.x) + absolute(g.y);
    if (!is_l2) {
        return sum;
    }
    const real far = sizeof(real) == 4 ? (real)0x1p45 : (real)0x1p400;
    const real scale = sum > far ? 1 / (far * far) : sum < 1 / far ? far * far : 1;
    const real back = sum > far ? far * far : sum < 1 / far ? 1 / (far * far) : 1;
    const real squares = (g.x * scale) * (g.x * scale) + (g.y * scale) * (g.y * scale);
    return (sizeof(real) == 4 ? (real)sqrtf((float)squares) : (real)sqrt(squares)) * back;
}

/* The gradient's sector. It is returned as a real, so that a vectorized loop needs lanes of only
 * one width. */
VC_INLINE real sector_of(slope g) {
    const real x = absolute(g.x);
    const real y = absolute(g.y);
    const real rise = x * ((real)VC_TAN_SECTOR / 32768);
    const real diagonal = (g.x < 0) != (g.y < 0) ? (real)VC_RISING : (real)VC_FALLING;
    const real steep = y - 2 * x > rise ? (real)VC_DOWN : diagonal;
    return y < rise ? (real)VC_ACROSS : steep;
}

/* Non-maximum suppression and Canny's two thresholds, for one pixel. The pointers are to
 * magnitudes, which are 0 where a pixel has none. */
VC_INLINE uint8_t class_at(const real *above, const real *row, const real *below, real sector,
                           real low, real high) {
    const real m = row[0];
    const bool is_ridge = ((sector == VC_ACROSS) & (m > row[-1]) & (m >= row[1])) |
                          ((sector == VC_DOWN) & (m > above[0]) & (m >= below[0])) |
                          ((sector == VC_FALLING) & (m > above[-1]) & (m > below[1])) |
                          ((sector == VC_RISING) & (m > above[1]) & (m > below[-1]));
    return (uint8_t)((is_ridge & (m > low)) ? (m > high ? VC_STRONG : VC_WEAK) : VC_NO_EDGE);
}

/* The bits that store a gradient or a magnitude. */
VC_INLINE uint64_t result_bits(real value, bool is_hole, vicinal_type type) {
    if (vc_type_is_float(type)) {
        value = is_hole ? (real)NAN : value;
        return sizeof(real) == 4 ? vc_float_bits((float)value) : vc_double_bits(value);
    }
    const real whole = is_hole ? -(real)(vc_type_max(type) + 1) : value;
    return sizeof(real) == 4 ? (uint64_t)(int32_t)whole : (uint64_t)(int64_t)whole;
}
