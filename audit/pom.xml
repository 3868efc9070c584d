<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.kernelveil</groupId>
    <artifactId>kernelveil-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kernelveil-audit</artifactId>
  <description>Shows what an outsider can learn from shipped files.</description>

  <dependencies>
    <dependency>
      <groupId>dev.kernelveil</groupId>
      <artifactId>kernelveil-keys</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.kernelveil</groupId>
      <artifactId>kernelveil-ptx</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>3.3.0</version>
    </dependency>
  </dependencies>
</project>
