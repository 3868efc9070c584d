#pragma once

// Other libraries launch it, so libfilters.so exports its launch stub.
__attribute__((visibility("default"))) __global__ void secret_smoothing(const float *input, float *output, long count);
