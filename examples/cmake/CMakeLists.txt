# cmake -S examples/cmake -B out -DKernelveil_DIR="$PWD/cmake" && cmake --build out
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to compile for")
project(imaging C CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(Kernelveil REQUIRED)

# A library that launches its kernels with <<<...>>>.
add_library(sdk SHARED ../sdk/sdk.cu)
set_target_properties(sdk PROPERTIES VERSION 1.0 INSTALL_RPATH "$ORIGIN" CUDA_RUNTIME_LIBRARY Shared)
kernelveil_protect(sdk MAP sdk.map)

# A program that loads PTX with the driver API.
add_library(wave_ptx OBJECT ../programs/embedded_kernel.cu)
set_target_properties(wave_ptx PROPERTIES CUDA_PTX_COMPILATION ON)
add_executable(wave ../embedding/wave.c)
target_link_libraries(wave PRIVATE CUDA::cuda_driver)
kernelveil_embed(wave $<TARGET_OBJECTS:wave_ptx> wave.h DEPENDS wave_ptx)

install(TARGETS sdk wave)
