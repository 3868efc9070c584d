package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.archive.StaticLibrary;
import dev.kernelveil.formats.archive.StaticLibrary.Member;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.protect.binary.LinkedBinary;
import dev.kernelveil.protect.names.Aliases;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks a protected static library: each object as it would be checked alone, their calls, and the index. */
public final class LibraryComparison {
    private LibraryComparison() {}

    public static void compare(
            FileCheck.File original, FileCheck.File result, Aliases aliases, FileCheck check, Findings total) {
        StaticLibrary before = BadInputException.naming(original.name(), () -> StaticLibrary.read(original.bytes()));
        total.check(() -> {
            Mismatch.unless(StaticLibrary.isStaticLibrary(result.bytes()), result.name() + " is no static library");
            StaticLibrary after = StaticLibrary.read(result.bytes());
            List<Member> olds = before.members();
            List<Member> news = after.members();
            Mismatch.unless(
                    namesOf(olds).equals(namesOf(news)), "it has other objects than the original, or another order");
            LinkComparison links = new LinkComparison(aliases);
            Set<StaticLibrary.Listed> defined = new HashSet<>();
            for (int i = 0; i < olds.size(); i++) {
                int number = i;
                String name = olds.get(i).name();
                Bytes old = olds.get(i).content();
                Bytes now = news.get(i).content();
                Findings findings = new Findings();
                findings.check(() -> {
                    if (LinkedBinary.needsProtection(old)) {
                        check.compare(new FileCheck.File(name, old), new FileCheck.File(name, now), findings);
                    } else if (!old.sameAs(now)) {
                        links.compareImporter(Program.read(old), Program.read(now));
                    }
                    if (!old.sameAs(now) || Program.isProgram(old)) {
                        Program program = Program.read(now);
                        links.add(name, Program.read(old), program);
                        program.linkSymbols()
                                .forEach(symbol -> defined.add(new StaticLibrary.Listed(number, symbol.name())));
                    }
                });
                total.addAll(name, findings);
            }
            links.compare(total::problem);
            compareIndexes(before.index(), after.index(), defined, aliases);
            total.searchForHidden(Map.of(result.name(), result.bytes()), (_, _) -> {});
        });
    }

    private static void compareIndexes(
            List<StaticLibrary.Listed> before,
            List<StaticLibrary.Listed> after,
            Set<StaticLibrary.Listed> defined,
            Aliases aliases) {
        List<StaticLibrary.Listed> expected = before.stream()
                .map(listed -> {
                    var renamed = new StaticLibrary.Listed(listed.member(), aliases.of(listed.symbol()));
                    return defined.contains(renamed) ? renamed : listed;
                })
                .toList();
        Mismatch.unless(expected.equals(after), "its index does not list the symbols of its objects");
    }

    private static List<String> namesOf(List<Member> members) {
        return members.stream().map(Member::name).toList();
    }
}
