import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;

/**
 * Gives picocli's classes in a jar the stack maps that they lack, being compiled for Java 5. The JVM leaves such
 * classes out of its start-up cache, and loading them is then a third of a short run.
 */
void main(String[] arguments) throws IOException {
    ClassFile classFiles = ClassFile.of(
            ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
            ClassFile.ClassHierarchyResolverOption.of(
                    ClassHierarchyResolver.ofClassLoading(ClassLoader.getSystemClassLoader())));
    ClassFileVersion java8 = ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0);
    ClassTransform newVersion = (builder, element) -> builder.with(element instanceof ClassFileVersion ? java8 : element);
    ClassTransform transform = newVersion.andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
    try (FileSystem jar = FileSystems.newFileSystem(Path.of(arguments[0]));
            Stream<Path> entries = Files.walk(jar.getPath("picocli"))) {
        for (Path entry : entries.filter(path -> path.toString().endsWith(".class")).toList()) {
            Files.write(entry, classFiles.transformClass(classFiles.parse(entry), transform));
        }
    }
}
