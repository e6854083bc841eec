/* Makes the map of a tile. */
#include "ops/signal/cpu/scan_map.h"

/* The kind of a pixel between two lines is its number of samples. */
enum { MOST_SAMPLES = 40, OTHER, OUTSIDE };

VC_INLINE void locate_pixels(vc_scan scan, const vc_box *tile, bool is_sector,
                             vc_scan_place *restrict places) {
    const int cols = (int)tile->cols;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++, places += cols) {
        for (int i = 0; i < cols; i++) {
            places[i] = vc_scan_locate(&scan, is_sector, (double)y, (double)tile->col + i);
        }
    }
}

/* Counts the pixels of each kind, and finds the samples to copy. */
static void sort_out(vc_scan scan, int64_t count, vc_scan_scratch *s, int64_t *counts,
                     vc_tile_map *map) {
    int64_t line = scan.lines;
    int64_t sample = scan.samples;
    int64_t last_line = -1;
    int64_t last_sample = -1;
    for (int64_t i = 0; i < count; i++) {
        const vc_scan_place place = s->places[i];
        int64_t kind = OUTSIDE;
        if (vc_scan_holds(place.line, scan.lines) && vc_scan_holds(place.sample, scan.samples)) {
            const vc_scan_span aside = vc_scan_cover(place.line, place.lines, scan.lines);
            const vc_scan_span down = vc_scan_cover(place.sample, scan.pixel, scan.samples);
            kind = aside.last == aside.first + 1 && aside.scale == 1
                       ? vc_clamp(down.last + 1 - down.first, 1, OTHER)
                       : OTHER;
            if (kind != OTHER) {
                line = vc_min(line, aside.first);
                sample = vc_min(sample, down.first);
                last_line = vc_max(last_line, aside.last);
                last_sample = vc_max(last_sample, down.first + kind - 1);
            }
        }
        s->kinds[i] = (uint8_t)kind;
        counts[kind]++;
    }
    *map = (vc_tile_map){line,
                         sample,
                         vc_max(last_line + 1 - line, 0),
                         vc_max(last_sample + 1 - sample, 0),
                         count - counts[OUTSIDE] - counts[OTHER],
                         count - counts[OUTSIDE]};
}

void VC_THIS_LEVEL(vc_map_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                vc_worker *worker) {
    const vc_scan scan = *(const vc_scan *)grid->plan;
    vc_scan_scratch *s = (vc_scan_scratch *)worker->scratch;
    vc_tile_map *map = vc_map_of(grid, setup, tile, worker);
    int64_t next[OUTSIDE + 1] = {0};
    scan.is_sector ? locate_pixels(scan, tile, true, s->places)
                   : locate_pixels(scan, tile, false, s->places);
    sort_out(scan, tile->rows * tile->cols, s, next, map);
    if (map->lines * map->samples > VC_STAGED_SAMPLES) {
        map->between = map->lines = map->samples = 0;
    }
    for (int64_t kind = OUTSIDE, end = tile->rows * tile->cols; kind > 0; kind--) {
        next[kind] = end -= next[kind];
    }
    for (int64_t y = 0, i = 0; y < tile->rows; y++) {
        for (int64_t x = 0; x < tile->cols; x++, i++) {
            const vc_scan_place place = s->places[i];
            const int kind = s->kinds[i];
            if (kind == OUTSIDE) {
                continue;
            }
            vc_mapped_pixel *pixel = &map->pixels[next[kind]++];
            *pixel = (vc_mapped_pixel){
                .place = place, .samples = (uint16_t)kind, .row = (uint8_t)y, .col = (uint8_t)x};
            if (kind != OTHER && map->between > 0) {
                const vc_scan_span aside = vc_scan_cover(place.line, place.lines, scan.lines);
                const vc_scan_span down = vc_scan_cover(place.sample, scan.pixel, scan.samples);
                pixel->between.last_weight = down.last_weight;
                pixel->between.scale = down.scale;
                pixel->between.line_weight = aside.last_weight;
                pixel->first =
                    (uint32_t)((down.first - map->sample) * map->lines + aside.first - map->line);
            }
        }
    }
}
