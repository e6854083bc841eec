/* The hash tables of a census on the GPU, and the kernels that go through them. */
#pragma once

#include "base/random.h"
#include "ops/objects/measure/entries.h"

namespace {

constexpr int MOST_PROBES = 100;

struct CensusState {
    vc_counter full; /* a bit for each kind */
    vc_counter refused;
    vc_counter counts[VC_ENTRY_KINDS];
};

/* Finds or claims the entry with a key. NULL if the table is full. It takes values, because a
 * pointer into a kernel's parameters would move them all to local memory. */
__device__ __noinline__ vc_counter *find_entry(CensusState *state, vc_counter *entries, int bits,
                                               int kind, vc_counter key) {
    uint64_t index = vc_mix(key);
    for (int probe = 1; probe <= MOST_PROBES; index += probe++) {
        vc_counter *entry = entries + (index & ((1ULL << bits) - 1)) * vc_entry_words(kind);
        vc_counter found = vc_atomic_read(entry);
        found = found ? found : vc_atomic_replace(entry, 0, key);
        if (!found) {
            vc_atomic_add(state->counts + kind, 1);
        }
        if (!found || found == key) {
            return entry;
        }
    }
    vc_atomic_or(&state->full, 1 << kind);
    return nullptr;
}

struct EntryTables {
    CensusState *state;
    vc_counter *entries[VC_ENTRY_KINDS];
    int bits[VC_ENTRY_KINDS]; /* a table has 2 to that power entries */

    __device__ __forceinline__ vc_counter *find(int kind, vc_counter key) const {
        return find_entry(state, entries[kind], bits[kind], kind, key);
    }

    __device__ void flush(const vc_shape_entry &own) const {
        if (vc_counter *entry = own.key ? find(VC_SHAPES, own.key) : nullptr) {
            vc_merge_shapes((vc_shape_entry *)entry, &own, true);
        }
    }

    __device__ void flush(const vc_value_entry &own) const {
        if (vc_counter *entry = own.key ? find(VC_VALUES, own.key) : nullptr) {
            vc_merge_values((vc_value_entry *)entry, &own, true);
        }
    }
};

/* Counts each pair in the entries of both its objects. A label of the halo may have none. */
struct CountNeighbors {
    EntryTables tables;

    __device__ void add(vc_counter key) const {
        uint64_t index = vc_mix(key);
        for (int probe = 1; probe <= MOST_PROBES; index += probe++) {
            vc_shape_entry *entry = (vc_shape_entry *)tables.entries[VC_SHAPES] +
                                    (index & ((1ULL << tables.bits[VC_SHAPES]) - 1));
            if (entry->key == key) {
                vc_atomic_add(&entry->neighbors, 1);
            }
            if (entry->key == key || !entry->key) {
                return;
            }
        }
    }

    __device__ void operator()(int64_t i) const {
        if (const vc_counter pair =
                i < 1LL << tables.bits[VC_PAIRS] ? tables.entries[VC_PAIRS][i] : 0) {
            add(pair >> 32 << 32);
            add(pair << 32);
        }
    }
};

/* Packs a table's entries, counting them down again. */
struct PackEntries {
    EntryTables tables;
    int kind;
    vc_counter *packed;

    __device__ void operator()(int64_t i) const {
        const int words = vc_entry_words(kind);
        if (i < 1LL << tables.bits[kind] && tables.entries[kind][i * words]) {
            vc_counter *to =
                packed + (vc_atomic_add(tables.state->counts + kind, ~0ULL) - 1) * words;
            for (int k = 0; k < words; k++) {
                to[k] = tables.entries[kind][i * words + k];
            }
        }
    }
};

} // namespace
