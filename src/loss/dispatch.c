#include "loss/loss.h"

const lc_loss_t *lc_get_loss(lc_loss_id_t id)
{
#if defined(__x86_64__)
    if (lc_simd() == &lc_simd_avx512)
        return lc_losses_avx512[id];
    if (lc_simd() == &lc_simd_avx2)
        return lc_losses_avx2[id];
#endif
    return lc_losses_baseline[id];
}
