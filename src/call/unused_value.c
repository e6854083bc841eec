#include "call/unused_value.h"

#include <vicinal/focal.h>

/* What the survey carries. */
typedef struct used_values {
    uint8_t seen[VICINAL_SPARE_CANDIDATES];
    uint8_t has_masked_cells;
} used_values;

vicinal_status vc_survey_values(vc_call *call, const vc_views *views) {
    used_values *used = vc_findings(call);
    vicinal_number spare;
    if (vc_type_is_float(call->inputs->type) || call->inputs->type == VICINAL_BOOL) {
        return VICINAL_OK;
    }
    if (views->masks[0] && !used->has_masked_cells) {
        vicinal_view mask = *views->masks[0];
        bool is_any = mask.place != VICINAL_HOST;
        mask.type = VICINAL_UINT8;
        VC_TRY(is_any ? VICINAL_OK
                      : vc_find_missing(call->context, &mask, vicinal_integer(1), &is_any));
        used->has_masked_cells = is_any;
    }
    return vicinal_find_spare_value(call->context, views->inputs, views->masks[0], used->seen,
                                    &spare);
}

vicinal_status vc_find_unused_value(const vc_call *call, vicinal_type type,
                                    vicinal_number *unused) {
    used_values used = *(const used_values *)vc_findings(call);
    const vicinal_view nothing = vicinal_host_view(NULL, type, 0, 0);
    *unused = (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    return type == VICINAL_BOOL
               ? VICINAL_OK
               : vicinal_find_spare_value(call->context, &nothing, NULL, used.seen, unused);
}

bool vc_has_masked_cells(const vc_call *call) {
    return ((const used_values *)vc_findings(call))->has_masked_cells;
}
