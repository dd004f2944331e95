<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent: importing this must manage Paddock's versions and no others. -->
  <groupId>dev.paddock</groupId>
  <artifactId>paddock-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Paddock BOM</name>
  <description>One version for all Paddock artifacts.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>
  <developers>
    <developer>
      <name>The Paddock maintainers</name>
    </developer>
  </developers>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-lock-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-lock-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-lock-zookeeper</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-lock-contract</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-redis-support</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-cache-rebuild</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-cache-binlog</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.paddock</groupId>
        <artifactId>paddock-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
