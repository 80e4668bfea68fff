import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentId;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;

/** Remote storage for a broker in this JVM. It keeps segments in memory, and counts reads, which take 5 ms each. */
public final class MemoryTier implements RemoteStorageManager {
    static final AtomicInteger reads = new AtomicInteger();

    private record Segment(byte[] log, Map<IndexType, byte[]> indexes) {}

    private final Map<RemoteLogSegmentId, Segment> segments = new ConcurrentHashMap<>();

    @Override
    public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(RemoteLogSegmentMetadata metadata, LogSegmentData data)
            throws RemoteStorageException {
        try {
            var indexes = Map.of(
                IndexType.OFFSET, Files.readAllBytes(data.offsetIndex()), IndexType.TIMESTAMP, Files.readAllBytes(data.timeIndex()));
            segments.put(metadata.remoteLogSegmentId(), new Segment(Files.readAllBytes(data.logSegment()), indexes));
            return Optional.empty();
        } catch (IOException failure) {
            throw new RemoteStorageException(failure);
        }
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start) {
        return fetchLogSegment(metadata, start, metadata.segmentSizeInBytes() - 1);
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start, int last) {
        return new ByteArrayInputStream(read(metadata).log, start, last - start + 1);
    }

    @Override
    public InputStream fetchIndex(RemoteLogSegmentMetadata metadata, IndexType type) throws RemoteStorageException {
        byte[] index = read(metadata).indexes.get(type);
        if (index == null) throw new RemoteResourceNotFoundException("no " + type + " index is kept");
        return new ByteArrayInputStream(index);
    }

    private Segment read(RemoteLogSegmentMetadata metadata) {
        reads.incrementAndGet();
        LockSupport.parkNanos(5_000_000);
        return segments.get(metadata.remoteLogSegmentId());
    }

    @Override
    public void deleteLogSegmentData(RemoteLogSegmentMetadata metadata) {
        segments.remove(metadata.remoteLogSegmentId());
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
