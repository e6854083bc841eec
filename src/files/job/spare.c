#include "files/job/spare.h"

#include "files/job/scan.h"

static bool search_block(const cli_strips *strips, const vicinal_view *cells,
                         const vicinal_view *mask, void *state) {
    cli_spare *spare = state;
    const int64_t count = cells->rows * cells->cols;
    spare->has_masked_cells |= mask && cli_count_bytes(mask->data, count, 0) < count;
    return cli_check(strips->run, vicinal_find_spare_value(strips->run->context, cells, mask,
                                                           spare->seen, &spare->value));
}

bool cli_find_spare_value(const cli_strips *strips, cli_spare *spare) {
    if (spare->is_sought || strips->reader->layout.type == VICINAL_BOOL) {
        return true;
    }
    spare->is_sought = true;
    return cli_scan_input(strips, search_block, spare);
}
