package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.formats.text.SourcePath;
import java.util.List;
import java.util.function.Consumer;

public record SourcePathsRule() implements Rule {
    public static final String ID = "source-paths";

    private static final List<String> HOST_ENDINGS = List.of(".cu\0", ".cuh\0");
    private static final int LONGEST = 1024;

    @Override
    public About about() {
        return new About(
                ID,
                Severity.MEDIUM,
                "Paths of GPU source files",
                "'kernelveil protect' strips those in images. For __FILE__ in host code, compile with -Xcompiler -fmacro-prefix-map.");
    }

    @Override
    public List<String> markers() {
        return HOST_ENDINGS;
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        for (String path : image.sourcePaths()) {
            found.accept(Evidence.ofText(path, image.where(), ""));
        }
        for (Reading.Table table : image.tables()) {
            table.text()
                    .filter(SourcePath::isOne)
                    .ifPresent(path -> found.accept(Evidence.ofText(path, image.where(), "")));
        }
    }

    /** A bare file name among host bytes could be chance, so only strings with a folder count. */
    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        for (String ending : HOST_ENDINGS) {
            for (long mark : file.marks(ending)) {
                long start = mark;
                while (start > 0 && mark - start < LONGEST && file.bytes().u8(start - 1) >= ' ') {
                    start--;
                }
                String path = Display.decoded(file.bytes().string(start));
                if (path.matches("[^\\ufffd]*\\w[/\\\\][^\\ufffd]*\\w\\.cuh?") && SourcePath.isOne(path)) {
                    found.accept(Evidence.ofText(path, "host string at " + Evidence.at(start), ""));
                }
            }
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, count(evidence.size(), "source path"), evidence);
    }
}
