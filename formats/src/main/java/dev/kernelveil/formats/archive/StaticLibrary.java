package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** A static library as GNU ar and llvm-ar write it, whose members can be replaced. All headers and the order stay. */
public final class StaticLibrary {
    private static final Bytes MAGIC = Bytes.of("!<arch>\n");
    private static final Bytes THIN_MAGIC = Bytes.of("!<thin>\n");
    private static final String INDEX = "/";
    private static final long LARGEST = 0xffffffffL;

    /** {@code offset} is that of its header. */
    public record Member(String name, boolean isTable, long offset, Bytes header, Bytes content) {}

    /** A symbol of the index, and the number of the member that defines it. */
    public record Listed(int member, String symbol) {}

    private final List<Member> entries;

    private StaticLibrary(List<Member> entries) {
        this.entries = entries;
    }

    public static boolean isStaticLibrary(Bytes bytes) {
        return bytes.holdsAt(0, MAGIC) || bytes.holdsAt(0, THIN_MAGIC);
    }

    public static StaticLibrary read(Bytes bytes) {
        if (bytes.holdsAt(0, THIN_MAGIC)) {
            throw new BadInputException(
                    "is a thin archive, which only names its objects; make an ordinary one with ar rc");
        }
        List<Member> entries = ArArchive.entries(bytes);
        if (entries.stream().anyMatch(entry -> entry.name.equals("/SYM64/") || entry.header.holdsAt(0, Bytes.of("#1/")))
                || entries.stream().filter(entry -> entry.name.equals(INDEX)).count() > 1) {
            throw new BadInputException(
                    "is a Windows or BSD library, or one of over 4 GB; protect the binary that it goes into");
        }
        return new StaticLibrary(entries);
    }

    public List<Member> members() {
        return entries.stream().filter(entry -> !entry.isTable()).toList();
    }

    /** {@code symbolName} gives the new name for a symbol of the index, which the member of that number defines. */
    public void write(List<Bytes> contents, BiFunction<Integer, String, String> symbolName, Output output) {
        Map<Long, Integer> numbers = numbersByOffset();
        List<Listed> index = index();
        long[] offsets = new long[contents.size()];
        List<Bytes> bodies = new ArrayList<>();
        // The first round finds the offsets that the index, whose size does not depend on them, holds in the second.
        for (int round = 0; round < 2; round++) {
            bodies.clear();
            long at = MAGIC.size();
            for (Member entry : entries) {
                Integer number = numbers.get(entry.offset);
                if (number != null) {
                    offsets[number] = at;
                }
                bodies.add(
                        number != null
                                ? contents.get(number)
                                : entry.name.equals(INDEX) ? encode(index, offsets, symbolName) : entry.content);
                at = Layout.alignUp(at + entry.header.size() + bodies.getLast().size(), 2);
            }
            if (at > LARGEST) {
                throw new BadInputException("would be over 4 GB, which the index of a static library cannot describe");
            }
        }
        output.write(MAGIC);
        for (int i = 0; i < entries.size(); i++) {
            output.write(ArArchive.resized(entries.get(i).header, bodies.get(i).size()));
            output.write(bodies.get(i));
            output.write(Bytes.of("\n".repeat((int) (bodies.get(i).size() % 2))));
        }
    }

    /** A big-endian count, the offset of each symbol's member, and then the names. */
    public List<Listed> index() {
        Map<Long, Integer> numbers = numbersByOffset();
        List<Listed> index = new ArrayList<>();
        for (Bytes table : entries.stream()
                .filter(entry -> entry.name.equals(INDEX))
                .map(Member::content)
                .toList()) {
            long count = Integer.toUnsignedLong(Integer.reverseBytes(table.i32(0)));
            long nameAt = table.slice(0, (count + 1) * Integer.BYTES).size();
            for (long i = 1; i <= count; i++) {
                Integer member =
                        numbers.get(Integer.toUnsignedLong(Integer.reverseBytes(table.i32(i * Integer.BYTES))));
                if (member == null) {
                    throw new BadInputException(
                            "damaged: its index names a member that does not exist; run ranlib on it");
                }
                index.add(new Listed(member, table.string(nameAt)));
                nameAt = table.endOfString(nameAt) + 1;
            }
        }
        return index;
    }

    private Map<Long, Integer> numbersByOffset() {
        Map<Long, Integer> numbers = new HashMap<>();
        members().forEach(member -> numbers.put(member.offset, numbers.size()));
        return numbers;
    }

    private static Bytes encode(List<Listed> index, long[] offsets, BiFunction<Integer, String, String> symbolName) {
        ByteBuffer table =
                ByteBuffer.allocate((index.size() + 1) * Integer.BYTES).putInt(index.size());
        ByteSink names = new ByteSink();
        for (Listed listed : index) {
            table.putInt((int) offsets[listed.member]);
            names.addString(symbolName.apply(listed.member, listed.symbol));
        }
        return new ByteSink()
                .add(Bytes.of(table.array()))
                .add(names.bytes())
                .align(2)
                .bytes();
    }
}
