#include "kernel.cuh"

KERNEL(tree_reduction, float, "8 256 0") {
    __shared__ float sums[256];
    sums[threadIdx.x] = f[ID] + f[ID + 2048];
    for (unsigned half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = sums[0];
}

// Relies on the lanes of a warp going in step, as code from before sm_70 does.
KERNEL(volatile_reduction, uint32_t, "4 64 0") {
    __shared__ volatile uint32_t sums[64];
    sums[threadIdx.x] = u[ID];
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    for (int half = 32; half > 0; half /= 2)
        sums[threadIdx.x] += sums[threadIdx.x + half];
    out[ID] = sums[threadIdx.x];
}

KERNEL(prefix_sum, uint32_t, "2 1024 0") {
    __shared__ uint32_t totals[32];
    auto scan = [](uint32_t value) {
        for (unsigned step = 1; step < 32; step *= 2) {
            uint32_t below = __shfl_up_sync(ALL, value, step);
            value += LANE >= step ? below : 0;
        }
        return value;
    };
    uint32_t sum = scan(u[ID]);
    if (LANE == 31)
        totals[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32)
        totals[LANE] = scan(totals[LANE]);
    __syncthreads();
    out[ID] = sum + (threadIdx.x >= 32 ? totals[threadIdx.x / 32 - 1] : 0);
}

KERNEL(bitonic_sort, uint32_t, "2 512 2048") {
    extern __shared__ uint32_t keys[];
    unsigned self = threadIdx.x;
    keys[self] = u[ID];
    for (unsigned run = 2; run <= 512; run *= 2) {
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
            unsigned other = self ^ gap;
            if (other > self && (keys[self] > keys[other]) == ((self & run) == 0)) {
                uint32_t held = keys[self];
                keys[self] = keys[other];
                keys[other] = held;
            }
        }
    }
    __syncthreads();
    out[ID] = keys[self];
}

KERNEL(histogram, uint32_t, "16 256 0") {
    __shared__ uint32_t bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = ID; i < 16384; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[u[i] % 256], 1);
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

KERNEL(compaction, uint32_t, "8 32 0") {
    unsigned kept = __ballot_sync(ALL, f[ID] > 0);
    if (f[ID] > 0)
        out[blockIdx.x * 32 + __popc(kept & ((1u << LANE) - 1))] = u[ID];
}

KERNEL(peers, uint2, "4 96 0") {
    unsigned same = __match_any_sync(ALL, u[ID] % 5);
    out[ID] = {__reduce_add_sync(same, u[ID]), __shfl_sync(same, u[ID], __ffs(same) - 1)};
}

KERNEL(shuffle_in_both_branches, uint32_t, "2 64 0") {
    uint32_t value = u[ID];
    unsigned odd = __ballot_sync(ALL, value & 1);
    if (value & 1) {
        for (int i = 0; i < 3; i++)
            value += __shfl_sync(odd, value, 31 - __clz(odd));
    } else {
        value = __reduce_max_sync(~odd, value) + __any_sync(~odd, value % 16 == 0);
    }
    __syncwarp();
    out[ID] = value + __shfl_down_sync(ALL, value, 1, 8);
}

KERNEL(uneven_loops, uint32_t, "3 80 0") {
    uint32_t value = u[ID], rounds = value % 7;
    unsigned lanes = threadIdx.x < 64 ? ALL : 0xffff;
    for (uint32_t i = 0; (lanes = __ballot_sync(lanes, i < rounds)) >> LANE & 1; i++)
        value = value * 3 + __reduce_xor_sync(lanes, value);
    out[ID] = value;
}

KERNEL(active_lanes, uint2, "2 64 0") {
    uint32_t inside = 0;
    if (u[ID] % 3 == 0)
        inside = __activemask();
    __syncwarp();
    out[ID] = {inside, __activemask()};
}

KERNEL(counting_barriers, int4, "2 160 0") {
    if (threadIdx.x >= 128)
        return;
    out[ID] = {__syncthreads_count(f[ID] > 0), __syncthreads_and(f[ID] > -3.99f), __syncthreads_or(f[ID] > 3.9f), 1};
}

KERNEL(producer_and_consumer, uint32_t, "2 96 0") {
    __shared__ uint32_t slots[32];
    uint32_t sum = 0;
    for (int i = 0; i < 5 && threadIdx.x < 64; i++) {
        if (threadIdx.x < 32) {
            slots[LANE] = u[ID + 200 * i];
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            sum = sum * 5 + slots[31 - LANE];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    __syncthreads();
    out[ID] = sum;
}

KERNEL(spin_lock, uint32_t, "3 64 0") {
    while (atomicCAS(&out[0], 0, 1) != 0) {
    }
    __threadfence();
    *(volatile uint32_t *)&out[1] = *(volatile uint32_t *)&out[1] + u[ID];
    __threadfence();
    atomicExch(&out[0], 0);
}

KERNEL(wait_for_a_later_warp, uint32_t, "1 96 0") {
    __shared__ volatile uint32_t flag;
    if (threadIdx.x == 0)
        flag = 0;
    __syncthreads();
    if (threadIdx.x == 95)
        flag = u[0] | 1;
    while (flag == 0) {
    }
    out[ID] = flag + ID;
}

KERNEL(chained_scan, uint32_t, "40 32 0") {
    volatile uint32_t *totals = out;
    uint32_t sum = __reduce_add_sync(ALL, u[ID] % 100 + 1);
    if (LANE != 0)
        return;
    while (blockIdx.x > 0 && totals[blockIdx.x - 1] == 0)
        __nanosleep(20);
    totals[blockIdx.x] = sum + (blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0);
}

__device__ unsigned finished;

KERNEL(last_block_sums, float, "20 1 0") {
    out[1 + ID] = f[ID] * f[ID];
    __threadfence();
    if (atomicInc(&finished, 19) == 19)
        for (int i = 0; i < 20; i++)
            out[0] += *(volatile float *)&out[1 + i];
}

KERNEL(all_atomics, unsigned long long, "6 100 0") {
    uint32_t *words = reinterpret_cast<uint32_t *>(out + 8);
    atomicMax(&out[0], u[ID] * 12345ull);
    atomicAdd(&out[1], u[ID]);
    atomicAdd(reinterpret_cast<double *>(&out[2]), double(u[ID] % 1000));
    atomicMin(reinterpret_cast<int *>(words), u[ID]);
    atomicXor(&words[1], u[ID]);
    atomicOr(&words[2], 1u << u[ID] % 29);
    atomicDec(&words[3], 77);
    for (uint32_t seen = 0, now; (now = atomicCAS(&words[4], seen, seen + ID)) != seen;)
        seen = now;
}
