/* An image's regions, labeled layer by layer in an array with a frame of zeros. */
#ifndef VC_OPS_CONTOURS_REGIONS_H
#define VC_OPS_CONTOURS_REGIONS_H
#include "ops/contours/call.h"
#include "ops/objects/field.h"

/* Labeling leaves these stores alone, and so does the work on contours. */
enum { VC_PARTS_STORE = VC_SETTLED_STORE - 2, VC_OBJECTS_STORE };

/* Each layer is followed by a row of zeros. A line is a row, counted through all layers. */
typedef struct vc_regions {
    uint32_t *labels; /* at the first cell; they run from 1 in each layer */
    int64_t pitch;
    const uint32_t *bases; /* the regions in the layers before each one */
    uint32_t layer_lines, count;
} vc_regions;

/* The number, from 0, of a labeled cell's region among those of all layers. */
VC_INLINE uint32_t vc_region_at(const vc_regions *r, uint32_t line, int32_t x) {
    return r->bases[line / r->layer_lines] + r->labels[line * r->pitch + x] - 1;
}

/* Gives the members that are the cells of the classes, or without any all but those equal to
 * `other`. Release their ranges afterwards. */
VC_EXTERN vicinal_status vc_list_members(vicinal_context *context, vicinal_type type,
                                         const vicinal_number *classes, size_t class_count,
                                         vicinal_number nodata, vicinal_number other,
                                         vc_members *members);

/* Labels the members of each layer of a box, which joins them 4 or 8 ways. The source lies at the
 * engine's place, and the members' ranges on the host. */
VC_EXTERN vicinal_status vc_find_regions(const vc_engine *engine, const vc_source *source,
                                         const vc_box *box, vc_members members, int ways, int store,
                                         vc_regions *regions);

/* The labels as an image, with a `frame` of 1 around it, or with −1 less its rim. */
VC_EXTERN vc_source vc_regions_image(const vc_regions *regions, const vc_box *box, int frame);

#endif
