package dev.kernelveil.audit;

import dev.kernelveil.audit.image.Graph;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One kernel of a file, in all the images that hold it.
 *
 * @param images such as "sm_90 cubin"
 * @param size in bytes, in the image that its graph is drawn from
 * @param graph null unless graphs were asked for and the code can be decoded
 */
public record Kernel(
        String symbol,
        List<String> images,
        String drawnFrom,
        long size,
        @Nullable Graph graph) {}
