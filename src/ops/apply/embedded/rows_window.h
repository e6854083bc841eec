/* The CPU's window. A compiler does not vectorize a load that a condition guards, so the nearest
 * cells are loaded before the rule begins. The compiler drops the loads that the rule does not
 * use. */
#define VC_NEAR_LAYERS (VC_RADIUS_LAYERS < 1 ? VC_RADIUS_LAYERS : 1)
#define VC_NEAR_ROWS (VC_RADIUS_ROWS < 2 ? VC_RADIUS_ROWS : 2)
#define VC_NEAR_COLS (VC_RADIUS_COLS < 2 ? VC_RADIUS_COLS : 2)

#define VC_WINDOW_FIELDS(n, stored)                                                                \
    const char *cell_##n;                                                                          \
    int64_t pitch_##n;                                                                             \
    const int64_t *layers_##n;                                                                     \
    stored near_##n[2 * VC_NEAR_LAYERS + 1][2 * VC_NEAR_ROWS + 1][2 * VC_NEAR_COLS + 1];

typedef struct vc_rule_window {
    vc_rule_place place;
    VC_SOURCES(VC_WINDOW_FIELDS)
} vc_rule_window;

#define VC_TO_LAYER(layers, dz) (VC_RADIUS_LAYERS && (dz) ? (layers)[dz] : 0)

#define VC_FETCH(n, stored, window, dz, dy, dx)                                                    \
    ((const stored *)((window)->cell_##n + VC_TO_LAYER((window)->layers_##n, dz) +                 \
                      (dy) * (window)->pitch_##n))[dx]

#define VC_IS_NEAR(offset, most)                                                                   \
    (__builtin_constant_p(offset) && (offset) >= -(most) && (offset) <= (most))

#define VC_NEAR(n, window, dz, dy, dx)                                                             \
    (window)->near_##n[(dz) + VC_NEAR_LAYERS][(dy) + VC_NEAR_ROWS][(dx) + VC_NEAR_COLS]

#define VC_LOAD(n, stored, window, dz, dy, dx)                                                     \
    (VC_IS_NEAR(dz, VC_NEAR_LAYERS) && VC_IS_NEAR(dy, VC_NEAR_ROWS) &&                             \
             VC_IS_NEAR(dx, VC_NEAR_COLS)                                                          \
         ? VC_NEAR(n, window, dz, dy, dx)                                                          \
         : VC_FETCH(n, stored, window, dz, dy, dx))
