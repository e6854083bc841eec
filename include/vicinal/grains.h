/* Grains: nuclei, growth by a cellular automaton, Potts coarsening, statistics and colors.
 *
 * A grid of labels is a plane, or a volume when its view has several layers; an axis of length 1 is
 * no axis. Label 0 is empty. `labels` may have any type whose cells are whole numbers from 0 to
 * 2^32 − 1, and `out` is uint32. They may be the same view, so that a state on the device is
 * stepped where it lies. Neither can be a region. Random numbers depend on the seed, the step and
 * the cell alone, and stay the same in later releases.
 *
 * A cell is missing when it is NaN, NoData or masked. In growth and coarsening such cells are
 * inert: they never change, are never offered to a neighbor, and are unlike every grain. In `out`
 * they hold the result's NoData. That is `nodata` if it is a label and no new grain can take it,
 * and otherwise 2^32 − 1, which no grain may then have. To go on from a result, pass its NoData as
 * `nodata`. */
#ifndef VICINAL_GRAINS_H
#define VICINAL_GRAINS_H

#include <vicinal/values.h>

/* Neighbors are ordered NW, N, NE, E, SE, S, SW, W; in a volume by ascending (dz, dy, dx). */
typedef enum vicinal_growth_rule {
    VICINAL_RULE_MAJORITY = 0, /* the most frequent label; a tie goes to the earliest neighbor */
    VICINAL_RULE_FIRST = 1     /* the label of the first filled neighbor */
} vicinal_growth_rule;

typedef enum vicinal_neighborhood {
    VICINAL_NEIGHBORHOOD_MOORE = 0,       /* 8 neighbors, or 26 */
    VICINAL_NEIGHBORHOOD_VON_NEUMANN = 1, /* the 4 or 6 that share a face */
    VICINAL_NEIGHBORHOOD_ROUND = 2        /* those, and the others by chance */
} vicinal_neighborhood;

typedef enum vicinal_boundary {
    VICINAL_BOUNDARY_OPEN = 0,     /* cells outside do not exist */
    VICINAL_BOUNDARY_PERIODIC = 1, /* opposite edges are joined */
    VICINAL_BOUNDARY_FROZEN = 2,   /* the outer ring is read, but never changes */
    VICINAL_BOUNDARY_WRAP_X = 3    /* open, but the first and last columns are joined */
} vicinal_boundary;

/* What the label 0 stands for. */
typedef enum vicinal_zero {
    VICINAL_ZERO_EMPTY = 0, /* a cell that is yet to fill; coarsening refuses it */
    VICINAL_ZERO_GRAIN = 1, /* a grain like any other */
    VICINAL_ZERO_INERT = 2  /* a pore, a particle or the outside: it is inert, and stays 0 */
} vicinal_zero;

/* Labels 1 to `count` on distinct random cells, and 0 elsewhere. */
VICINAL_API vicinal_status vicinal_nucleate(vicinal_context *context, const vicinal_view *out,
                                            int64_t count, uint64_t seed);

typedef struct vicinal_grow_options {
    size_t size;
    vicinal_growth_rule rule;          /* default: majority */
    vicinal_neighborhood neighborhood; /* default: Moore */
    vicinal_boundary boundary;         /* default: open */
    int32_t unused;
    double nucleation_rate;    /* the chance that a cell which a step leaves empty starts a grain */
    uint64_t seed;             /* default: 0 */
    int64_t first_step;        /* the steps that came before, to continue a run */
    vicinal_number nodata;     /* default: none; a NoData of 0 is empty, and not missing */
    const vicinal_view *mask;  /* bytes beside the labels, nonzero where missing; default: none */
    vicinal_number missing_as; /* the label that missing cells count as; default: none */
    vicinal_number *result_nodata; /* unless NULL, gets the result's NoData, or none */
} vicinal_grow_options;

/* Pass sizeof(vicinal_grow_options) as `size`. `options` may be NULL in the calls below. */
VICINAL_API void vicinal_grow_defaults(vicinal_grow_options *options, size_t size);

#define VICINAL_UNTIL_FULL INT64_MAX

/* In each step, every empty cell that has a filled neighbor is filled, all from the state before.
 * The run ends early once no empty cell can ever fill. `taken`, unless it is NULL, gets the number
 * of steps that were run. Labels that have missing cells but no empty one are refused, unless the
 * call continues a run. */
VICINAL_API vicinal_status vicinal_grow(vicinal_context *context, const vicinal_view *labels,
                                        const vicinal_view *out, int64_t steps,
                                        const vicinal_grow_options *options, int64_t *taken);

/* The rotations that leave a crystal as it is. A main axis lies along z, and a twofold one along x.
 */
typedef enum vicinal_symmetry {
    VICINAL_SYMMETRY_CUBIC = 0,        /* 432 */
    VICINAL_SYMMETRY_HEXAGONAL = 1,    /* 622 */
    VICINAL_SYMMETRY_TETRAGONAL = 2,   /* 422 */
    VICINAL_SYMMETRY_ORTHORHOMBIC = 3, /* 222 */
    VICINAL_SYMMETRY_NONE = 4
} vicinal_symmetry;

/* An orientation is a unit quaternion (w, x, y, z) that turns a vector v from the crystal's frame
 * into the specimen's as q·v·conj(q). This one is uniform over all rotations, and depends on the
 * seed and the label alone. */
VICINAL_API void vicinal_random_orientation(uint64_t seed, uint32_t label, double quaternion[4]);

/* The orientation with Bunge's Euler angles φ1, Φ and φ2. */
VICINAL_API void vicinal_euler_orientation(const double degrees[3], double quaternion[4]);

/* The smallest angle between two orientations in degrees, as coarsening finds it: to within 1e-4.
 * It is NaN unless both are of unit length. */
VICINAL_API double vicinal_disorientation(const double a[4], const double b[4],
                                          vicinal_symmetry symmetry);

typedef struct vicinal_coarsen_options {
    size_t size;
    vicinal_boundary boundary; /* default: open */
    int32_t unused;
    double kT;                /* in units of the energy of one unlike pair; default: 0.5 */
    uint64_t seed;            /* default: 0 */
    int64_t first_step;       /* the sweeps that came before, to continue a run */
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the labels, nonzero where missing; default: none */
    vicinal_number *result_nodata; /* unless NULL, gets the result's NoData, or none */
    vicinal_zero zero;             /* default: empty */
    int32_t unused_too;

    /* Host arrays that are indexed by label, from 0; default: none. With orientations, a pair of
     * unlike neighbors has the energy t·(1 − ln t), where t is their disorientation over 15°, and 1
     * from there up. The stored energy is added for each cell. */
    const double *orientations; /* four values for each label */
    size_t orientation_count;   /* of labels */
    const double *stored_energy;
    size_t stored_energy_count;
    vicinal_symmetry symmetry;   /* default: cubic */
    int32_t random_orientations; /* nonzero for those of vicinal_random_orientation with `seed` */
} vicinal_coarsen_options;

VICINAL_API void vicinal_coarsen_defaults(vicinal_coarsen_options *options, size_t size);

/* Potts Monte Carlo over the Moore neighborhood, proposing a neighbor's label. A sweep makes one
 * attempt for each cell on average. Labels that hold 0 are refused unless `zero` says what it is.
 * On a GPU that check waits for the device, so set `zero` in a loop that should not wait.
 * A label that occurs needs a finite entry in each array that is given, and its quaternion a length
 * within 0.002 of 1. That check always waits. */
VICINAL_API vicinal_status vicinal_coarsen(vicinal_context *context, const vicinal_view *labels,
                                           const vicinal_view *out, int64_t sweeps,
                                           const vicinal_coarsen_options *options);

/* How labels are read for their statistics and colors. */
typedef struct vicinal_grain_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the labels, nonzero where missing; default: none */
    vicinal_zero zero;        /* default: empty */
    int32_t unused;
} vicinal_grain_options;

VICINAL_API void vicinal_grain_defaults(vicinal_grain_options *options, size_t size);

/* Host arrays with an entry for each grain, in ascending order of labels. Later releases may add
 * fields at the end. */
typedef struct vicinal_grain_table {
    int64_t count;
    const uint32_t *labels;
    const int64_t *sizes;
    const double *centroids;  /* three for each: layer, row and column */
    const int64_t *neighbors; /* the other grains with which it shares a face */
} vicinal_grain_table;

/* The table is valid until the context's next call. */
VICINAL_API vicinal_status vicinal_grain_stats(vicinal_context *context, const vicinal_view *labels,
                                               vicinal_boundary boundary,
                                               const vicinal_grain_table **table);

/* The same with options. Missing cells belong to no grain. */
VICINAL_API vicinal_status vicinal_grain_stats_with(vicinal_context *context,
                                                    const vicinal_view *labels,
                                                    vicinal_boundary boundary,
                                                    const vicinal_grain_options *options,
                                                    const vicinal_grain_table **table);

/* A label's color, as the bytes red, green, blue and 255. Empty cells are white. */
VICINAL_API uint32_t vicinal_grain_color(uint32_t label);

#define VICINAL_BOUNDARY_INDEX 255

/* Where 0 is a grain, it is drawn as this label, whose index in a palette is 254. */
#define VICINAL_ZERO_GRAIN_LABEL 0xfffffff0U

/* Draws each layer of `labels`, with black lines between grains if `boundaries` is set. A uint32
 * `out` gets colors. A uint8 `out` gets indices into a palette: the labels 0 to 254 and then 1 to
 * 254 over again, or VICINAL_BOUNDARY_INDEX. The views may be regions. */
VICINAL_API vicinal_status vicinal_color_grains(vicinal_context *context,
                                                const vicinal_view *labels, const vicinal_view *out,
                                                bool boundaries);

/* The same with options. Missing cells are transparent white, or VICINAL_BOUNDARY_INDEX. */
VICINAL_API vicinal_status vicinal_color_grains_with(vicinal_context *context,
                                                     const vicinal_view *labels,
                                                     const vicinal_view *out, bool boundaries,
                                                     const vicinal_grain_options *options);

/* "majority", "first" */
VICINAL_API vicinal_status vicinal_parse_growth_rule(vicinal_context *context, const char *text,
                                                     vicinal_growth_rule *rule);
/* "moore", "von_neumann", "round" */
VICINAL_API vicinal_status vicinal_parse_neighborhood(vicinal_context *context, const char *text,
                                                      vicinal_neighborhood *neighborhood);
/* "open", "periodic", "frozen" */
VICINAL_API vicinal_status vicinal_parse_boundary(vicinal_context *context, const char *text,
                                                  vicinal_boundary *boundary);
/* "cubic", "hexagonal", "tetragonal", "orthorhombic", "none" */
VICINAL_API vicinal_status vicinal_parse_symmetry(vicinal_context *context, const char *text,
                                                  vicinal_symmetry *symmetry);
/* "grain", "inert" */
VICINAL_API vicinal_status vicinal_parse_zero(vicinal_context *context, const char *text,
                                              vicinal_zero *zero);

#endif
