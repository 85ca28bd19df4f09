package yarnshim;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.Container;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps yarnshim-policy running while the cfg has sharing on, and passes its offer to the
 * ResourceManager. Whenever the policy is not working, the node goes back to its real size.
 */
final class Sharing {
  private static final Logger LOG = LoggerFactory.getLogger(Sharing.class);
  private static final long TICK_MILLIS = 100;
  private static final long OFF_TICK_MILLIS = 1000; // while the cfg has sharing off
  private static final long FIRST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long LONGEST_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final String executor;
  private final Capacity capacity;
  private final Map<Container, Member> running = new ConcurrentHashMap<>();
  private volatile Policy policy;

  // Guarded by this.
  private String cfgAtStart;
  private long startedAt;
  private long pauseNanos = FIRST_PAUSE_NANOS;
  private boolean failed;

  Sharing(String executor, Capacity capacity) {
    this.executor = executor;
    this.capacity = capacity;
  }

  void start() {
    Threads.repeat("policy", () -> {
      keepRunning();
      return isOff() ? OFF_TICK_MILLIS : 5 * TICK_MILLIS;
    });
    Threads.repeat("offer", () -> {
      boolean off = isOff(); // asked first, so that the offer of a policy that has just ended is taken back at once
      capacity.offer(policy == null ? 0 : policy.offerBytes());
      return off ? OFF_TICK_MILLIS : TICK_MILLIS;
    });
  }

  private boolean isOff() {
    return policy != null && policy.idleUntilChanged() != null && !policy.isWorking();
  }

  long nodeBytes() {
    return capacity.realBytes();
  }

  /** Waits a moment for a policy that is just starting, so that the container can borrow at once. */
  void add(Container container) {
    running.put(container, new Member(container));
    keepRunning();
    try {
      if (policy != null) {
        policy.awaitAnswer();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void remove(Container container) {
    running.remove(container);
  }

  private String describeNode() {
    StringBuilder line = new StringBuilder("node " + nodeBytes() + (capacity.isCutOff() ? " cut-off" : " connected"));
    long now = System.nanoTime();
    for (Member member : running.values()) {
      line.append(' ').append(member.describe(now));
    }
    return line.toString();
  }

  private synchronized void keepRunning() {
    if (nodeBytes() == 0 || policy != null && policy.isWorking()) {
      return;
    }
    Path cfg = policy == null ? null : policy.idleUntilChanged();
    if (cfg == null ? !pauseIsOver() : describe(cfg).equals(cfgAtStart)) {
      return;
    }
    cfgAtStart = cfg == null ? null : describe(cfg);
    startedAt = System.nanoTime();
    failed = false;
    try {
      Path program = Paths.get(executor).toRealPath().resolveSibling("yarnshim-policy");
      if (Files.exists(program)) { // it does not, beside Hadoop's binary or one of the first release
        policy = Policy.start(program, executor, this::describeNode);
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("Cannot start yarnshim-policy, so no memory is shared: " + e);
    }
  }

  /** The pause after a failure doubles while the policy keeps failing. */
  private boolean pauseIsOver() {
    long now = System.nanoTime();
    if (startedAt != 0 && !failed) {
      failed = true;
      pauseNanos = now - startedAt > LONGEST_PAUSE_NANOS ? FIRST_PAUSE_NANOS
          : Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
      startedAt = now;
      if (policy != null) {
        LOG.warn("yarnshim-policy has ended or fallen silent, and will be started again");
        policy.stop();
      }
    }
    return startedAt == 0 || now - startedAt > pauseNanos;
  }

  private static String describe(Path cfg) {
    try {
      BasicFileAttributes file = Files.readAttributes(cfg, BasicFileAttributes.class);
      return file.fileKey() + " " + file.lastModifiedTime() + " " + file.size();
    } catch (IOException e) { // then it is taken to change once a minute
      return Long.toString(System.nanoTime() / LONGEST_PAUSE_NANOS);
    }
  }
}
