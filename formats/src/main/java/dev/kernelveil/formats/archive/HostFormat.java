package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.pe.CoffFile;
import dev.kernelveil.formats.pe.PeFile;

/** Checks that a program or object is all there and in the open, so that finding nothing in it means something. */
final class HostFormat {
    private static final Bytes UPX_MAGIC = Bytes.of("UPX!");
    private static final int UPX_MAGIC_WITHIN = 1024;

    private HostFormat() {}

    static void check(Bytes bytes) {
        long end;
        if (bytes.holdsAt(0, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN) && !Cubin.isCubin(bytes)) {
            end = ElfFile.read(bytes).end();
        } else if (PeFile.isPe(bytes)) {
            end = PeFile.read(bytes).coff().end();
        } else if (CoffFile.isObject(bytes)) {
            end = CoffFile.readObject(bytes).end();
        } else if (CoffFile.isLinkTimeCode(bytes)) {
            throw new BadInputException("it was compiled with /GL, into a form that only MSVC's linker reads");
        } else {
            return;
        }
        if (end > bytes.size()) {
            throw new BadInputException("truncated: it has " + bytes.size() + " of its " + end + " bytes");
        }
        if (bytes.slice(0, Math.min(bytes.size(), UPX_MAGIC_WITHIN)).indexOf(UPX_MAGIC, 0) >= 0) {
            throw new BadInputException("it is packed with UPX; unpack it first");
        }
    }
}
