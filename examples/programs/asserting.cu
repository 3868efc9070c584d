// A device printf, and a device assert that fails.
#include "report.cuh"

#include <cassert>

template <class T> __global__ void secret_checked(T *data, int limit) {
    printf("limit(%d)\n", limit);
    assert(limit > 10);
    data[0] = limit;
}

SAMPLE_MAIN {
    float *data = device_floats(1);
    secret_checked<<<1, 1>>>(data, 11);
    report("within", data, sizeof(float));
    secret_checked<<<1, 1>>>(data, 9);
    return report("beyond", data, sizeof(float)) == 1 ? 0 : 1;
}
