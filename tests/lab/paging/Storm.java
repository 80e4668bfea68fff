import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.LocalCluster;
import org.apache.storm.kafka.spout.KafkaSpout;
import org.apache.storm.kafka.spout.KafkaSpoutConfig;
import org.apache.storm.metricstore.NoOpMetricStore;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.FailedException;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Tuple;

/** A real Storm topology, whose bolt fails one tuple for ever. The spout retries it, as it does by default. */
final class Storm {
    private static final double DEFAULT_COMMIT_SECONDS = 30;
    private static final int IDLE_MILLIS = 100; // the default of 1 keeps a processor busy

    static final class Picky extends BaseBasicBolt {
        private static final long serialVersionUID = 1;

        @Override
        public void execute(Tuple tuple, BasicOutputCollector collector) {
            if (tuple.getStringByField("value").equals(Scene.BAD)) throw new FailedException();
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}
    }

    /** The fault begins when the partition stands still, which is when its commit has reached the bad record. */
    static void pinned(Scene scene) throws Exception {
        scene.createBusyTopic(3);
        var spout = KafkaSpoutConfig.builder(scene.plan.bootstrap(), scene.name)
                .setProp("group.id", scene.name)
                .setOffsetCommitPeriodMs((long) (scene.scaled(DEFAULT_COMMIT_SECONDS) * 1000));
        TopologyBuilder topology = new TopologyBuilder();
        topology.setSpout("spout", new KafkaSpout<>(spout.build()));
        topology.setBolt("bolt", new Picky()).shuffleGrouping("spout");
        Map<String, Object> settings = Map.of(
                Config.TOPOLOGY_SPOUT_WAIT_PROGRESSIVE_LEVEL3_SLEEP_MILLIS, IDLE_MILLIS,
                Config.TOPOLOGY_BOLT_WAIT_PROGRESSIVE_LEVEL2_COUNT, 0,
                Config.TOPOLOGY_BOLT_WAIT_PROGRESSIVE_LEVEL3_SLEEP_MILLIS, IDLE_MILLIS);
        cluster(scene.plan.zookeeperPort()).submitTopology(scene.name, settings, topology.createTopology());
        Scene.await("Storm to commit", () -> scene.committed(0) != null && scene.committed(1) != null && scene.committed(2) != null);
        scene.say("ready");

        Play.sleepUntil(scene.plan.faultAt());
        Long bad = scene.sendBad(1);
        Scene.await("Storm to reach the bad record", () -> bad.equals(scene.committed(1)));
        scene.say("fault");
    }

    /** ZooKeeper is started here, since the one that LocalCluster starts would listen on every address. */
    private static LocalCluster cluster(int port) throws Exception {
        File data = Files.createTempDirectory("zookeeper").toFile();
        ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", port), 100).startup(new ZooKeeperServer(data, data, 2000));
        return new LocalCluster.Builder()
                .withSupervisors(1)
                .withPortsPerSupervisor(1)
                .withDaemonConf(Map.of(
                        Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"),
                        Config.STORM_ZOOKEEPER_PORT, port,
                        DaemonConfig.STORM_METRIC_STORE_CLASS, NoOpMetricStore.class.getName()))
                .build();
    }
}
