/* Measuring, for its descriptor and for the statistics of grains. */
#ifndef VC_OPS_OBJECTS_MEASURE_MEASURE_H
#define VC_OPS_OBJECTS_MEASURE_MEASURE_H
#include "ops/objects/measure/table.h"

#define VC_TOO_MANY_CELLS                                                                          \
    "labels is too large: its cells times its longest side must be at most 2^62"

/* As the public function. `form` may be NULL. With slabs, each step has no `table`. */
vicinal_status vc_run_measure(vicinal_context *context, const vicinal_view *labels,
                              const vicinal_view *values, const vicinal_object_options *options,
                              const vc_object_setting *setting, const vc_table_form *form,
                              vicinal_table *table);

VC_INLINE int vc_measure_steps(bool wraps) { return wraps ? 4 : 2; }

/* Adds the rows of a job's whole field. Of the job, only its context and its side count. */
vicinal_status vc_measure_field(const vc_object_job *job, vc_census census, vc_tabulation *t);

#endif
