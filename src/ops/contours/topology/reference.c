/* The reference's steps that need no index: each root is one leaf, and each edge and chord is held
 * against all the sites of its layer. */
#include "ops/contours/topology/chain.h"

vicinal_status vc_find_sites_plainly(vc_topology *t) {
    t->site_count = t->batch.length; /* at most */
    VC_TRY(vc_make_sites(t));
    uint32_t count = 0;
    for (uint32_t root = 0; root < t->bin_count; root++) {
        const uint32_t first = count;
        for (int64_t at = 0, number = 0; at < t->batch.length; at++) {
            while (t->batch.offsets[number + 1] <= at) {
                number++;
            }
            if (t->root[number] != root || !t->stays[at]) {
                continue;
            }
            const vc_point p = vc_point_at(&t->batch, at);
            uint32_t site = first;
            while (site < count && !vc_same_point(t->points[site], p)) {
                site++;
            }
            if (site == count) {
                t->points[count] = p;
                t->first_vertex[count++] = (uint32_t)at;
            }
            t->site[at] = site;
            VC_TRY(vc_poll(t->context, 0));
        }
        t->bins[root] = (vc_bin){.first = first, .count = count - first};
    }
    t->site_count = count;
    return VICINAL_OK;
}

void vc_pin_touches_plainly(const vc_topology *t, uint32_t root, uint32_t from, uint32_t to) {
    const vc_bin *layer = t->bins + root;
    for (uint32_t site = layer->first; site < layer->first + layer->count; site++) {
        if (vc_lies_on(t->points[from], t->points[to], t->points[site])) {
            vc_pin_touch(t, from, to, site);
        }
    }
}

static bool is_blocked(const vc_chain *chain, const vc_bin *layer, int64_t a, int64_t b) {
    const vc_point *points = chain->points;
    for (uint32_t site = layer->first; site < layer->first + layer->count; site++) {
        if (!chain->t->stamp[site] || site == chain->sites[a] || site == chain->sites[b]) {
            continue;
        }
        const vc_point p = chain->t->points[site];
        int winding = vc_ray_crossing(points[b], points[a], p);
        for (int64_t i = a; i < b; i++) {
            winding += vc_ray_crossing(points[i], points[i + 1], p);
        }
        if (winding != 0 || vc_lies_on(points[a], points[b], p)) {
            return true;
        }
    }
    return false;
}

static void mend_arc(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    const vc_contour arc = vc_contour_at(&t->arcs, number);
    vc_chain chain = vc_load_arc(t, arc, worker);
    for (int64_t a = 0, b = 0; a < chain.last && !vc_worker_cancelled(worker); a = b) {
        b = vc_chord_end(&chain, a);
        if (b > a + 1 && is_blocked(&chain, t->bins + t->arc_root[number], a, b)) {
            vc_split_chord(&chain, a, b);
            for (int64_t i = a; i < b; i++) {
                t->stamp[chain.sites[i]] = chain.marks[i] != 0;
            }
            *(bool *)user = true;
        }
    }
}

vicinal_status vc_mend_plainly(vc_topology *t) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        VC_TRY(vc_each_line(t, &t->arcs, sizeof(vc_point), mend_arc, &has_changed));
    }
    return VICINAL_OK;
}
