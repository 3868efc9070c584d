#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

void launch_enhance(const float *input, float *output, long count, cudaStream_t stream);

static at::Tensor enhance(const at::Tensor &signal) {
    TORCH_CHECK(signal.is_cuda() && signal.numel() > 0, "expected a CUDA tensor that is not empty");
    c10::cuda::CUDAGuard device(signal.device());
    at::Tensor input = signal.contiguous();
    at::Tensor output = at::empty_like(input);
    launch_enhance(input.data_ptr<float>(), output.data_ptr<float>(), input.numel(), c10::cuda::getCurrentCUDAStream());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return output;
}

TORCH_LIBRARY(imaging, library) { library.def("enhance", &enhance); }
