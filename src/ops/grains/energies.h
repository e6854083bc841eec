/* Making the tables of energy.h for one call. */
#ifndef VC_OPS_GRAINS_ENERGIES_H
#define VC_OPS_GRAINS_ENERGIES_H

#include "ops/grains/energy.h"
#include "ops/grains/plan.h"

/* It starts as zeros. The caller releases its memory, whatever the functions below return. */
typedef struct vc_energy_tables {
    vc_energies energies;
    void *memory;    /* NULL as long as there are no tables */
    size_t count;    /* of entries in each */
    bool has_faults; /* some entry is faulty, which matters only if its label occurs */
} vc_energy_tables;

vicinal_status vc_check_energy_options(vicinal_context *context,
                                       const vicinal_coarsen_options *options);

/* Scaled to unit length; or NaN, if it is far from that or not finite. */
vc_quaternion vc_take_quaternion(const double q[4]);

/* A search takes the maximum of this over all cells. It finds 1 more than the largest label of a
 * grain, or with `e` than the largest whose entry is faulty; and 0 if there is none. */
VC_INLINE uint64_t vc_rank_label(const vc_lattice *l, const vc_energies *e, uint32_t label) {
    return vc_is_inert(l, label) || (e && !vc_is_faulty(e, label)) ? 0 : (uint64_t)label + 1;
}

/* Makes the entries up to the largest label, or refuses that label. */
VC_EXTERN vicinal_status vc_make_energies(vicinal_context *context, const vc_grains_plan *plan,
                                          uint32_t largest, vc_energy_tables *tables);

/* Reports what is wrong with a faulty entry. */
VC_EXTERN vicinal_status vc_refuse_entry(vicinal_context *context, const vc_grains_plan *plan,
                                         uint32_t label);

/* `e` is NULL if the call has neither orientations nor stored energy. */
typedef vicinal_status vc_host_sweeps(vicinal_context *context, const vc_grid *grid,
                                      const vc_lattice *l, const vc_energies *e);

/* Makes the working copy and its tables on the host, runs the sweeps, and writes the result. */
vicinal_status vc_coarsen_on_host(vicinal_context *context, const vc_grid *grid,
                                  vc_host_sweeps *sweeps);

#endif
