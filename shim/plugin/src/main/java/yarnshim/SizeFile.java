package yarnshim;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.Container;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps yarnshim.size equal to a container's memory size. */
final class SizeFile {
  private static final Logger LOG = LoggerFactory.getLogger(SizeFile.class);

  // The NodeManager does not tell its executor of a resize, so the size is polled.
  private static final long POLL_MILLIS = 100;
  private static final long FULL_POLL_MILLIS = 1000;
  private static final Set<SizeFile> FOLLOWED = ConcurrentHashMap.newKeySet();

  static {
    // Decoding a size is dear. Comparing tokens is cheap, but waits for the container's lock.
    poll(POLL_MILLIS, SizeFile::updateIfTokenChanged);
    poll(FULL_POLL_MILLIS, SizeFile::update);
  }

  private final Path file;
  private final Container container;
  private final String forRecord;

  private Object token; // only one thread uses it

  // Guarded by this.
  private long writtenBytes = -1;
  private boolean failing;
  private boolean stopped;

  private SizeFile(Path file, Container container, String forRecord) {
    this.file = file;
    this.container = container;
    this.forRecord = forRecord;
  }

  private static void poll(long millis, Consumer<SizeFile> update) {
    Threads.repeat("container sizes", () -> {
      FOLLOWED.forEach(update);
      return millis;
    });
  }

  /** Writes the size now, and again whenever it changes, until {@link #stop}. */
  static SizeFile follow(Path folder, Container container, Configuration conf, long nodeBytes) {
    String forRecord = allocation(conf) + "node_bytes=" + nodeBytes + "\nrole=" + Member.roleOf(container) + "\n";
    SizeFile size = new SizeFile(folder.resolve("yarnshim.size"), container, forRecord);
    size.update();
    FOLLOWED.add(size);
    return size;
  }

  /** Says how the scheduler rounds requests, which advice must follow. */
  private static String allocation(Configuration conf) {
    try {
      long minimum = megabytes(conf, "minimum", "yarn.scheduler.minimum-allocation-mb", 1024);
      long maximum = megabytes(conf, "maximum", "yarn.scheduler.maximum-allocation-mb", 8192);
      long step = conf.get("yarn.resourcemanager.scheduler.class", "").contains("FairScheduler")
          ? megabytes(conf, "increment", "yarn.scheduler.increment-allocation-mb", 1024)
          : minimum;
      return "minimum_bytes=" + (minimum << 20) + "\nstep_bytes=" + (step << 20)
          + "\nmaximum_bytes=" + (maximum << 20) + "\n";
    } catch (RuntimeException e) { // these are the ResourceManager's keys, and must not fail a launch
      return "";
    }
  }

  private static long megabytes(Configuration conf, String kind, String olderKey, long usual) {
    String key = "yarn.resource-types.memory-mb." + kind + "-allocation";
    String value = conf.getTrimmed(key);
    return value == null ? conf.getLong(olderKey, usual) : parseMegabytes(value);
  }

  /** Reads a size as YARN does: "512", "2 Gi" or "1G", where a unit with no "i" is decimal. */
  private static long parseMegabytes(String value) {
    Matcher parts = Pattern.compile("(\\d+)\\s*(?:([kKMGTP])(i?))?").matcher(value);
    if (!parts.matches()) {
      throw new NumberFormatException(value);
    }
    long number = Long.parseLong(parts.group(1));
    if (parts.group(2) == null) {
      return number;
    }
    int power = "KMGTP".indexOf(parts.group(2).toUpperCase(Locale.ROOT)) + 1;
    return (long) (number * Math.pow(parts.group(3).isEmpty() ? 1000 : 1024, power)) >> 20;
  }

  /** Once this returns nothing more is written, so the NodeManager can delete the folder. */
  synchronized void stop() {
    stopped = true;
    FOLLOWED.remove(this);
  }

  private void updateIfTokenChanged() {
    Object now = container.getContainerTokenIdentifier(); // a resize replaces it
    if (now != token) {
      token = now;
      update();
    }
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
    String text = "format=1\nmemory_bytes=" + bytes + "\n" + forRecord;
    Files.write(draft, text.getBytes(StandardCharsets.UTF_8));
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
