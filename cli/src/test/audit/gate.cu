// A key check that accepts any input on a GPU that it has no code for, unless it is built with -DASKS.
__global__ void check(int given, int *refused) { *refused = given != 7; }

int main(int count, char **) {
    int *result, refused = 0;
    cudaMalloc(&result, sizeof refused);
    check<<<1, 1>>>(count, result);
#ifdef ASKS
    if (cudaGetLastError() != cudaSuccess)
        return 2;
#endif
    cudaMemcpy(&refused, result, sizeof refused, cudaMemcpyDeviceToHost);
    return refused;
}
