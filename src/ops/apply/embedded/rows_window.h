/* The CPU's window. A compiler does not vectorize a load that a condition guards, so the nearest
 * cells are loaded before the rule begins. The compiler drops the loads that the rule does not
 * use. */
#define VC_NEAR_ROWS (VC_RADIUS_ROWS < 2 ? VC_RADIUS_ROWS : 2)
#define VC_NEAR_COLS (VC_RADIUS_COLS < 2 ? VC_RADIUS_COLS : 2)

#define VC_WINDOW_FIELDS(n, stored)                                                                \
    const char *cell_##n;                                                                          \
    int64_t pitch_##n;                                                                             \
    stored near_##n[2 * VC_NEAR_ROWS + 1][2 * VC_NEAR_COLS + 1];

typedef struct vc_rule_window {
    vc_rule_place place;
    VC_SOURCES(VC_WINDOW_FIELDS)
} vc_rule_window;

#define VC_FETCH(n, stored, window, dy, dx)                                                        \
    ((const stored *)((window)->cell_##n + (dy) * (window)->pitch_##n))[dx]

#define VC_IS_NEAR(offset, most)                                                                   \
    (__builtin_constant_p(offset) && (offset) >= -(most) && (offset) <= (most))

#define VC_LOAD(n, stored, window, dy, dx)                                                         \
    (VC_IS_NEAR(dy, VC_NEAR_ROWS) && VC_IS_NEAR(dx, VC_NEAR_COLS)                                  \
         ? (window)->near_##n[(dy) + VC_NEAR_ROWS][(dx) + VC_NEAR_COLS]                            \
         : VC_FETCH(n, stored, window, dy, dx))
