package dev.kernelveil.launch;

import dev.kernelveil.formats.Bytes;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What a launch left behind.
 *
 * @param buffers the final content of the arguments' buffers, in their order
 * @param variables those that the launch asked to dump, and on the CPU all that the kernel changed
 * @param printed what printf wrote on the CPU; on a GPU the driver writes it to standard output itself
 * @param times one for each repeat
 * @param log what the driver's compiler said
 */
public record Result(
        List<Bytes> buffers, Map<String, Bytes> variables, String printed, List<Duration> times, String log) {}
