/* A small imaging library, standing in for a vendor's SDK. */
#ifndef SDK_H
#define SDK_H

#ifdef __cplusplus
extern "C" {
#endif

/* Removes noise from a grey image and applies a tone curve. Returns a CUDA error code, 0 on success. */
int sdk_enhance(const float *input, unsigned char *output, int width, int height);

#ifdef __cplusplus
}
#endif

#endif
