package dev.kernelveil.protect.names;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MentionsTest {
    private final Mentions mentions = new Mentions();

    @Test
    void aClassFileGivesItsStringsWhateverTheirLengthLooksLike() {
        List<String> names = IntStream.rangeClosed(1, 400).mapToObj("k"::repeat).toList();
        byte[] compiled = ClassFile.of()
                .build(ClassDesc.of("User"), builder -> names.forEach(builder.constantPool()::stringEntry));
        mentions.addLookups("User.class", Bytes.of(compiled));
        mentions.addShortLookups("User.class", Bytes.of(compiled));
        assertThat(names).allMatch(name -> mentions.fileWith(name).isPresent());
        assertThat(mentions.fileWith("k".repeat(401))).isEmpty();
    }

    @Test
    void shortNamesCountInTextButNotInData() {
        mentions.addShortLookups("weights", Bytes.of("\0\1blur\7saxpy\0"));
        mentions.addShortLookups("run.py", Bytes.of("module.get_function('saxpy')"));
        assertThat(mentions.fileWith("saxpy")).contains("run.py");
        assertThat(mentions.fileWith("blur")).isEmpty();
        assertThat(mentions.fileWith("sax")).isEmpty();
    }
}
