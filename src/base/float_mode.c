/* Setting the floating-point mode. The control registers are written only if they differ from what
 * is wanted, so the usual call just reads them. */
#include "base/float_mode.h"

#if defined(__x86_64__)

#include <xmmintrin.h>

#define EXCEPTION_FLAGS 0x3fU /* MXCSR's sticky flags, which are not part of the mode */

static const vc_float_mode default_mode = {0x1f80, 0x37f};

static vc_float_mode swap_mode(vc_float_mode wanted) {
    const unsigned status = _mm_getcsr();
    vc_float_mode found = {status & ~EXCEPTION_FLAGS, 0};
    __asm__ volatile("fnstcw %0" : "=m"(found.x87_control));
    if (found.control != wanted.control) {
        _mm_setcsr((status & EXCEPTION_FLAGS) | (unsigned)wanted.control);
    }
    if (found.x87_control != wanted.x87_control) {
        /* A pending x87 exception would trap as soon as it is unmasked, so it is cleared first. */
        __asm__ volatile("fnclex; fldcw %0" : : "m"(wanted.x87_control));
    }
    return found;
}

#elif defined(__aarch64__)

static const vc_float_mode default_mode = {0, 0};

static vc_float_mode swap_mode(vc_float_mode wanted) {
    vc_float_mode found = {0, 0};
    __asm__ volatile("mrs %0, fpcr" : "=r"(found.control));
    if (found.control != wanted.control) {
        __asm__ volatile("msr fpcr, %0" : : "r"(wanted.control));
    }
    return found;
}

#else

#include <fenv.h>

static const vc_float_mode default_mode = {FE_TONEAREST, 0};

static vc_float_mode swap_mode(vc_float_mode wanted) {
    const vc_float_mode found = {(uint64_t)fegetround(), 0};
    fesetround((int)wanted.control);
    return found;
}

#endif

vc_float_mode vc_enter_default_float_mode(void) { return swap_mode(default_mode); }

void vc_restore_float_mode(const vc_float_mode *mode) { swap_mode(*mode); }
