// Two device kernels. The profile defines Ascend C's keywords away, so a host compiler can read this.
#pragma once

#include <cstdint>

// Compiled ahead of time for one tiling, which is then a constant.
template <uint32_t Length, uint32_t Tile>
__global__ __vector__ void add_fixed(__gm__ uint8_t *x, __gm__ uint8_t *y, __gm__ uint8_t *sum);

// Reads its tiling at run time.
__global__ __aicore__ void add_general(__gm__ uint8_t *x, __gm__ uint8_t *y, __gm__ uint8_t *sum, uint32_t length,
                                       uint32_t tile);
