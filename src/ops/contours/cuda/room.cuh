/* Device arrays in the stores of a call. */
#pragma once

#include "engine/cuda/each.cuh"
#include "ops/contours/call.h"

/* Lays out device arrays in a store: once to measure them, and again to place them. */
class VcRoom {
  public:
    template <class Item> void take(Item *&array, int64_t count) {
        array = (Item *)(start + vc_take_room(&used, count * (int64_t)sizeof(Item)));
    }

    template <class Take>
    static vicinal_status lay_out(const vc_engine *engine, int store, Take all) {
        VcRoom room;
        char *memory = NULL;
        all(room);
        VC_TRY(vc_store_reserve(engine->context, engine->place, store, room.used, &memory));
        room.start = (uintptr_t)memory;
        room.used = 0;
        all(room);
        return VICINAL_OK;
    }

  private:
    uintptr_t start = 0;
    size_t used = 0;
};
