#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>

// Last, since CUB has names of its own that these macros would replace.
#include "kernel.cuh"

namespace cg = cooperative_groups;

KERNEL(tiles, float4, "2 128 0") {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    out[ID] = {cg::reduce(tile, f[ID], cg::plus<float>()), cg::inclusive_scan(tile, f[ID]), tile.shfl(f[ID], 3),
               float(tile.ballot(f[ID] > 0))};
}

KERNEL(tiles_of_two_warps, uint32_t, "2 256 0") {
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    out[ID] = cg::reduce(tile, u[ID], cg::bit_xor<uint32_t>()) + tile.shfl(u[ID], 40);
}

KERNEL(partitions, uint2, "2 64 0") {
    auto group = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), u[ID] % 3);
    out[ID] = {unsigned(group.thread_rank() + 100 * group.size()), cg::exclusive_scan(group, u[ID])};
}

KERNEL(pipeline, float, "2 64 0") {
    __shared__ float4 stages[2][64];
    const float4 *source = reinterpret_cast<const float4 *>(f) + ID;
    for (int i = 0; i <= 6; i++) {
        __pipeline_memcpy_async(&stages[i % 2][threadIdx.x], source + 128 * i, sizeof(float4));
        __pipeline_commit();
        __pipeline_wait_prior(1);
        __syncthreads();
        if (i > 0)
            out[ID] += stages[(i - 1) % 2][63 - threadIdx.x].z;
        __syncthreads();
    }
}

KERNEL(group_copy, uint32_t, "2 64 0") {
    __shared__ uint32_t copy[200];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, copy, u + 200 * blockIdx.x, sizeof copy);
    cg::wait(block);
    out[ID] = copy[199 - 3 * threadIdx.x];
}

KERNEL(split_barrier, uint32_t, "2 96 0") {
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ uint32_t slots[96];
    if (threadIdx.x == 0)
        init(&barrier, 96);
    __syncthreads();
    uint32_t value = u[ID];
    for (int i = 0; i < 3; i++) {
        slots[threadIdx.x] = value;
        barrier.wait(barrier.arrive());
        value = value * 3 + slots[95 - threadIdx.x];
        barrier.arrive_and_wait();
    }
    out[ID] = value;
}

KERNEL(radix_sort, uint4, "2 64 0") {
    using Sort = cub::BlockRadixSort<uint32_t, 64, 4>;
    __shared__ Sort::TempStorage storage;
    uint32_t keys[4] = {u[4 * ID], u[4 * ID + 1], u[4 * ID + 2], u[4 * ID + 3]};
    Sort(storage).Sort(keys);
    out[ID] = {keys[0], keys[1], keys[2], keys[3]};
}

KERNEL(half_layer, __half2, "2 128 0") {
    __half2 sum = __float2half2_rn(0);
    for (int i = 0; i < 16; i++)
        sum = __hfma2(__floats2half2_rn(f[ID + i], f[ID + 300]), __float2half2_rn(f[i]), sum);
    out[ID] = __hmax2(__hmul2_rn(sum, __hgt2(sum, __lowhigh2highlow(sum))), __hneg2(__habs2(sum)));
}

KERNEL(bfloat_layer, __nv_bfloat16, "2 128 0") {
    __nv_bfloat16 sum = 0;
    for (int i = 0; i < 16; i++)
        sum = __hfma_relu(f[ID + i], float(__nv_fp8_e4m3(f[i])), sum);
    out[ID] = __hadd_rn(sum, __int2bfloat16_rz(u[ID] % 1000));
}
