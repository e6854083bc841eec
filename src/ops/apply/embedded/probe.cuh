/* The probe is a kernel that is compiled but never run. Its PTX shows what is left of the rule once
 * loops are unrolled, and so decides which kernel the rule gets. It reads only shared memory and
 * its parameters, so any other access is the rule's own. The trap remains unless the compiler can
 * prove that no value is refused. */
struct vc_probe_window {
    const vc_rule_launch *job;
    vc_rule_place place;
    const uint64_t *cell;

    template <int n, class stored>
    __device__ __forceinline__ stored load(int dz, int dy, int dx) const {
        const int line = dz * (2 * VC_RADIUS_ROWS + 1) + dy;
        return *(const stored *)(cell + (line * (2 * VC_RADIUS_COLS + 1) + dx) * VC_RULE_SOURCES +
                                 n);
    }
};

extern "C" __global__ void vc_entry(const vc_rule_launch job, vc_rule_place place, int offset) {
    extern __shared__ uint64_t cells[];
    const vc_probe_window window = {&job, place, cells + offset};
    vc_notes notes;
    *(vc_results *)cells = vc_evaluate(&window, &job.values, VC_IGNORE, &notes);
    if (notes.is_refused) {
        asm volatile("trap;");
    }
}
