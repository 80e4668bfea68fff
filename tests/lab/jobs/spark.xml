<!-- Spark SQL, with its Kafka source. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId>
  <artifactId>spark</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-sql-kafka-0-10_${scala}</artifactId><version>${release}</version></dependency>
    <dependency>
      <groupId>org.apache.spark</groupId><artifactId>spark-sql_${scala}</artifactId><version>${release}</version>
      <exclusions>
        <!-- RocksDB is large, and the jobs keep no state. -->
        <exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
