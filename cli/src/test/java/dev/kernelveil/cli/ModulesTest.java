package dev.kernelveil.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import org.junit.jupiter.api.Test;

class ModulesTest {
    private static final List<String> FROM_THE_BOTTOM =
            List.of("formats", "keys", "ptx", "opencl", "launch", "audit", "licensing", "protect", "cli");

    @Test
    void eachDependsOnlyOnThoseBeforeIt() {
        JavaClasses classes = new ClassFileImporter().importPackages("dev.kernelveil");
        List<String> packages = FROM_THE_BOTTOM.stream()
                .map(module -> "dev.kernelveil." + module + "..")
                .toList();
        for (int i = 1; i < packages.size(); i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages.subList(0, i).toArray(String[]::new))
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage(packages.get(i))
                    .check(classes);
        }
    }
}
