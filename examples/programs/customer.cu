// Launches a kernel of libstrings.so, and so imports its launch stub.
__global__ void customer_launched(float *data);

extern "C" void launch(float *data) { customer_launched<<<1, 1>>>(data); }
