<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.kernelveil</groupId>
    <artifactId>kernelveil-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kernelveil-launch</artifactId>
  <description>Runs PTX kernels on the CPU or on a GPU.</description>

  <dependencies>
    <dependency>
      <groupId>dev.kernelveil</groupId>
      <artifactId>kernelveil-ptx</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
