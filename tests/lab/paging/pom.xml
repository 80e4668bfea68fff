<!-- What the scenes run on: Kafka's client, and enough of Storm for a LocalCluster with a KafkaSpout. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId>
  <artifactId>paging</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-clients</artifactId><version>4.4.0</version></dependency>
    <dependency><groupId>org.apache.storm</groupId><artifactId>storm-kafka-client</artifactId><version>2.8.3</version></dependency>
    <dependency>
      <groupId>org.apache.storm</groupId><artifactId>storm-server</artifactId><version>2.8.3</version>
      <exclusions>
        <!-- RocksDB is larger than all the rest, and holds only Storm's own metrics. -->
        <exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
