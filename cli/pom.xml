<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.kernelveil</groupId>
    <artifactId>kernelveil-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kernelveil-cli</artifactId>
  <description>The kernelveil command.</description>

  <dependencies>
    <dependency>
      <groupId>dev.kernelveil</groupId>
      <artifactId>kernelveil-protect</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>me.tongfei</groupId>
      <artifactId>progressbar</artifactId>
      <version>0.10.2</version>
    </dependency>
    <dependency>
      <groupId>tools.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-toml</artifactId>
      <version>3.3.0</version>
    </dependency>
  </dependencies>
</project>
