package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Carriers;
import java.util.List;
import java.util.Optional;

/** Recognises a file that is one fatbin, cubin or PTX text and nothing else. */
public final class BareFile {
    private BareFile() {}

    public static Optional<GpuModule> read(Bytes bytes) {
        if (ElfFile.isElf(bytes) && !Cubin.isCubin(bytes)) {
            return Optional.empty();
        }
        List<Carrier> carriers = Carriers.in(bytes);
        return carriers.stream()
                .filter(carrier -> !(carrier instanceof Carrier.Packed))
                .filter(carrier -> carrier.span().start() == 0
                        && bytes.from(carrier.span().end()).isZero())
                .map(carrier -> new GpuModule(carrier, 0, GpuModule.Reach.FILE, List.of(), false))
                .findFirst();
    }
}
