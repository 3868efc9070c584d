package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.keys.Licence;
import dev.kernelveil.keys.LicenceRequest;
import dev.kernelveil.launch.Cpu;
import dev.kernelveil.launch.Kernels;
import dev.kernelveil.licensing.protocol.LeaseRequest;
import dev.kernelveil.protect.names.NameMap;
import dev.kernelveil.protect.obfuscate.CheckedBuild;
import dev.kernelveil.protect.obfuscate.Level;
import dev.kernelveil.protect.obfuscate.Obfuscator;
import dev.kernelveil.ptx.PtxModule;
import dev.kernelveil.ptx.ReadablePtx;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** What is fuzzed: for each kind of input, files to start from and all that the product does with one. */
enum Parser {
    ELF(Family.HOST) {
        @Override
        List<byte[]> seeds() {
            return read(
                    files(
                            Samples::named,
                            "libmanaged.so libtexture.so ptx-only asserting liblld.so libseparate.so libembedded.so"),
                    files(Samples::foreign, "arm-lld.so arm-strings.o separate.o"),
                    Stream.of(StoredFormatsTest.VERSION_1.resolve("protected.so"), openCl("libcorners.so")));
        }
    },
    PE(Family.HOST) {
        @Override
        List<byte[]> seeds() {
            return read(files(Samples::foreign, "guarded.dll sample.dll guarded.obj"));
        }
    },
    AR(Family.HOST) {
        @Override
        List<byte[]> seeds() {
            Path archive = Exercise.FOLDER.resolve("seed.a");
            Tools.run(
                            Tools.workbench("ar"),
                            "rcsD",
                            archive,
                            Samples.foreign("arm-strings.o"),
                            Samples.foreign("resource.o"))
                    .succeeded();
            return read(Stream.of(archive), files(Samples::foreign, "cudart.lib"));
        }
    },
    FATBIN(Family.IMAGES) {
        @Override
        List<byte[]> seeds() {
            return read(
                    files(Samples::named, "wave.fatbin"),
                    files(Samples::foreign, "kernels.fatbin"),
                    files(StoredFormatsTest.VERSION_1::resolve, "check.fatbin check-light.fatbin kernels.sealed"));
        }
    },
    CUBIN(Family.IMAGES) {
        @Override
        List<byte[]> seeds() {
            return Stream.of("wave.cubin", "asserting", "libseparate.so", "libtexture.so", "old-texture")
                    .flatMap(name -> Exercise.cubinsIn(Samples.named(name)))
                    .toList();
        }
    },
    SPIRV(Family.IMAGES) {
        @Override
        List<byte[]> seeds() {
            return read(Stream.of(openCl("corners.spv")));
        }
    },
    OPENCL(Family.SOURCES) {
        @Override
        List<byte[]> seeds() {
            return read(files(Tools.ROOT::resolve, "cli/src/test/fuzz/corners.cl bench/launch/kernels.cl"));
        }

        @Override
        void exercise(byte[] text) {
            Exercise.asOpenCl(text);
        }
    },
    PTX(Family.SOURCES) {
        @Override
        List<byte[]> seeds() {
            return read(
                    files(Samples::named, "wave.ptx"),
                    files(StoredFormatsTest.VERSION_1::resolve, "check.ptx kernels.ptx"),
                    files(
                            Tools.ROOT.resolve("ptx/src/test/resources/dev/kernelveil/ptx")::resolve,
                            "corners.ptx triton-style.ptx features-rdc.ptx"));
        }

        @Override
        void exercise(byte[] text) {
            super.exercise(text);
            Exercise.attempt(() -> ReadablePtx.of(text));
            Exercise.attempt(() -> PtxModule.parse(text)).ifPresent(module -> {
                String printed = module.print();
                assertThat(PtxModule.parse(printed.getBytes(UTF_8)).print()).isEqualTo(printed);
                Exercise.attempt(() -> Kernels.of(module).stream()
                        .map(kernel -> Cpu.refusal(module, kernel.name()))
                        .toList());
                Level level = text.length % 2 == 0 ? Level.STRONG : Level.VM;
                Exercise.attempt(() -> CheckedBuild.run(
                        new Obfuscator(text, Workload.planFor(level), Obfuscator.Host.UNKNOWN, Exercise.SECRET),
                        List.of()));
            });
        }
    },
    DEMANGLER(Family.TEXTS) {
        @Override
        List<byte[]> seeds() {
            return Stream.of("libnested.so", "libshared.so")
                    .flatMap(name -> Stream.of(Tools.text(Samples.named(name)).split("\0", -1)))
                    .filter(name -> name.startsWith("_Z"))
                    .distinct()
                    .sorted(Comparator.comparingInt(String::length).reversed())
                    .limit(40)
                    .map(name -> name.getBytes(ISO_8859_1))
                    .toList();
        }

        @Override
        void exercise(byte[] name) {
            Demangler.demangle(new String(name, ISO_8859_1));
            Demangler.qualifiedName(new String(name, ISO_8859_1));
        }
    },
    LICENCE(Family.TEXTS) {
        @Override
        List<byte[]> seeds() {
            return Stream.concat(
                            Stream.of(LicenceSamples.licence(_ -> {}), LicenceSamples.lease(_ -> {}))
                                    .map(text -> Bytes.of(text).array()),
                            Stream.of(Tools.bytes(StoredFormatsTest.VERSION_1.resolve("names.map"))))
                    .toList();
        }

        @Override
        void exercise(byte[] file) {
            Exercise.attempt(() -> Licence.parse(Bytes.of(file))).ifPresent(licence -> {
                assertThat(licence.terms().customer()).as("a forged licence").isEqualTo(LicenceSamples.CUSTOMER);
                Exercise.attempt(() -> licence.keys(Optional.empty()));
            });
            Exercise.attempt(() -> LicenceRequest.parse(Bytes.of(file)));
            Exercise.attempt(() -> LeaseRequest.decode(file));
            if (NameMap.isMap(Bytes.of(file))) {
                // As a map and as a log, but not as both: long names, many times over, rightly take much room.
                String whole = Tools.text(StoredFormatsTest.VERSION_1.resolve("names.map"));
                Exercise.attempt(() -> NameMap.parse(Bytes.of(file)).retrace(whole, true));
                NameMap.parse(Bytes.of(whole)).retrace(new String(file, ISO_8859_1), true);
            }
        }
    };

    /** Parsers that share code, and so a campaign. */
    enum Family {
        HOST,
        IMAGES,
        SOURCES,
        TEXTS
    }

    final Family family;

    Parser(Family family) {
        this.family = family;
    }

    abstract List<byte[]> seeds();

    /** Fails on anything but a result or a one-line refusal. */
    void exercise(byte[] file) {
        Exercise.asShippedFile(file, "input");
    }

    private static Path openCl(String name) {
        Tools.once("cd '%s' && '%s/cli/src/test/fuzz/build'".formatted(Exercise.FOLDER, Tools.ROOT));
        return Exercise.FOLDER.resolve(name);
    }

    private static Stream<Path> files(Function<String, Path> folder, String names) {
        return Stream.of(names.split(" ", -1)).map(folder);
    }

    @SafeVarargs
    private static List<byte[]> read(Stream<Path>... files) {
        Stream<Path> all = Stream.empty();
        for (Stream<Path> more : files) {
            all = Stream.concat(all, more);
        }
        return all.map(Tools::bytes).toList();
    }
}
