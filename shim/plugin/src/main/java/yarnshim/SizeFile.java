package yarnshim;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.Container;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps yarnshim.size equal to a container's memory size. */
final class SizeFile {
  private static final Logger LOG = LoggerFactory.getLogger(SizeFile.class);

  // The NodeManager does not tell its executor of a resize, so the size is polled.
  private static final long POLL_MILLIS = 100;
  private static final ScheduledExecutorService POLLER =
      Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "yarnshim container sizes");
        thread.setDaemon(true);
        return thread;
      });

  private final Path file;
  private final Container container;

  // Guarded by this.
  private Future<?> polling;
  private long writtenBytes = -1;
  private boolean failing;
  private boolean stopped;

  private SizeFile(Path file, Container container) {
    this.file = file;
    this.container = container;
  }

  /** Writes the size now, and again whenever it changes, until {@link #stop}. */
  static SizeFile follow(Path folder, Container container) {
    SizeFile size = new SizeFile(folder.resolve("yarnshim.size"), container);
    size.start();
    return size;
  }

  private synchronized void start() {
    update();
    polling =
        POLLER.scheduleWithFixedDelay(this::update, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Once this returns nothing more is written, so the NodeManager can delete the folder. */
  synchronized void stop() {
    stopped = true;
    polling.cancel(false);
  }

  // Never throws. That would end the polling, or fail a launch that the binary may allow.
  private synchronized void update() {
    try {
      long bytes = container.getResource().getMemorySize() << 20;
      if (!stopped && bytes != writtenBytes) {
        write(bytes);
        writtenBytes = bytes;
      }
      failing = false;
    } catch (IOException | RuntimeException e) {
      if (!failing) {
        LOG.warn("Cannot write " + file + "; will keep trying", e);
      }
      failing = true;
    }
  }

  private void write(long bytes) throws IOException {
    Path draft = file.resolveSibling(file.getFileName() + ".tmp");
    Files.write(draft, ("format=1\nmemory_bytes=" + bytes + "\n").getBytes(StandardCharsets.UTF_8));
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
