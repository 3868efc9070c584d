package dev.kernelveil.audit;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.keys.Label;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A file that is no archive, with what its images have shown. For one thread, and only while the file is open. */
public final class ShippedFile {
    private final Place place;
    private final Bytes bytes;
    private final Inventory inventory;
    private final @Nullable Label label;
    private final Coverage coverage;
    private @Nullable LaunchCheck launchCheck;

    ShippedFile(Place place, Bytes bytes, Inventory inventory, @Nullable Label label, Coverage coverage) {
        this.place = place;
        this.bytes = bytes;
        this.inventory = inventory;
        this.label = label;
        this.coverage = coverage;
    }

    public Place place() {
        return place;
    }

    public Bytes bytes() {
        return bytes;
    }

    /** Present if kernelveil has protected the file. */
    public Optional<Label> label() {
        return Optional.ofNullable(label);
    }

    public Coverage coverage() {
        return coverage;
    }

    public long imageCount() {
        return inventory.code().size();
    }

    public long imageCount(GpuCode.Kind kind) {
        return inventory.code().stream().filter(code -> code.kind() == kind).count();
    }

    /** Where one of a rule's {@link Rule#markers} stands, outside images. */
    public List<Long> marks(String marker) {
        List<Long> offsets = new ArrayList<>();
        for (Inventory.Mark mark : inventory.marks()) {
            if (mark.text().equals(marker)) {
                offsets.add(mark.offset());
            }
        }
        return offsets;
    }

    /** At most {@code count} bytes from {@code offset} on, one char for each. */
    public String textAt(long offset, int count) {
        return bytes.text(offset, Math.min(count, bytes.size() - offset));
    }

    public LaunchCheck launchCheck() {
        if (launchCheck == null) {
            launchCheck = LaunchCheck.of(bytes);
        }
        return launchCheck;
    }
}
