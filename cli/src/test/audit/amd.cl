__kernel void sharpen_edges(__global float *pixels) { pixels[0] *= 2; }
