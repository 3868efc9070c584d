/**
 * Runs PTX kernels. Describe a {@link dev.kernelveil.launch.Launch}, and give it to {@link dev.kernelveil.launch.Cpu} or to
 * a {@link dev.kernelveil.launch.gpu.Gpu}. docs/run.md says what the other packages do.
 */
package dev.kernelveil.launch;
