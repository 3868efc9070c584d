import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.Carriers;
import dev.kernelveil.launch.Cpu;
import dev.kernelveil.launch.Kernels;
import dev.kernelveil.ptx.PtxModule;

/** Takes a name and a library, and prints how many of its PTX kernels the CPU accepts, and why not the others. */
void main(String[] arguments) {
    Map<String, Integer> counts = new TreeMap<>();
    try (MappedFile file = MappedFile.open(Path.of(arguments[1]))) {
        Carriers.in(file.bytes()).stream()
                .flatMap(carrier -> carrier.images().stream())
                .filter(image -> image.kind() == ImageKind.PTX)
                .map(image -> PtxModule.parse(image.content().array()))
                .forEach(module -> Kernels.of(module).stream()
                        .map(kernel -> Cpu.refusal(module, kernel.name()).orElse("accepted"))
                        .forEach(verdict -> counts.merge(verdict.replaceFirst("^line \\d+: ", ""), 1, Integer::sum)));
    }
    IO.println(arguments[0] + ": " + counts);
}
