/* The reference's window: every read goes back to the library. */
typedef vc_rule_cell vc_rule_window;

#define VC_LOAD(n, stored, window, dz, dy, dx)                                                     \
    ({                                                                                             \
        const uint64_t vc_bits = (window)->read(window, n, dz, dy, dx);                            \
        stored vc_stored;                                                                          \
        memcpy(&vc_stored, &vc_bits, sizeof vc_stored);                                            \
        vc_stored;                                                                                 \
    })
