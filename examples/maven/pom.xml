<?xml version="1.0" encoding="UTF-8"?>
<!-- mvn verify -Dkernels=path/to/wave.ptx -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>wave</artifactId>
  <version>1.0</version>

  <properties>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- Outside src/main/resources, which Maven would copy into the jar as it is. -->
    <kernels>src/main/cuda/wave.ptx</kernels>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kernelveil</groupId>
      <artifactId>kernelveil-runtime</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda</artifactId>
      <version>12.6.0</version>
      <exclusions>
        <!-- Add the one for your platform when you run it. -->
        <exclusion>
          <groupId>org.jcuda</groupId>
          <artifactId>jcuda-natives</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>dev.kernelveil</groupId>
        <artifactId>kernelveil-maven-plugin</artifactId>
        <version>0.1.0</version>
        <executions>
          <execution>
            <id>seal</id>
            <goals>
              <goal>protect</goal>
            </goals>
            <configuration>
              <input>${kernels}</input>
              <output>${project.build.outputDirectory}/example/wave.sealed</output>
              <map>${project.build.directory}/wave.map</map>
            </configuration>
          </execution>
          <execution>
            <id>gate</id>
            <goals>
              <goal>audit</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
      </plugin>
    </plugins>
  </build>
</project>
