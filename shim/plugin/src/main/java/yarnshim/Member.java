package yarnshim;

import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.Container;

/** A running container, as the policy is told of it. */
final class Member {
  /** Hadoop 2 can resize a container without replacing its token. */
  private static final long REFRESH_NANOS = TimeUnit.SECONDS.toNanos(3);

  private final Container container;
  private final String id;
  /** The token of a master that has been resized calls it a task. */
  private final boolean master;

  // Guarded by this.
  private Object token;
  private long describedAt;
  private String description;

  Member(Container container) {
    this.container = container;
    id = container.getContainerId().toString();
    master = roleOf(container).equals("master");
  }

  static String roleOf(Container container) {
    ContainerTokenIdentifier token = container.getContainerTokenIdentifier();
    if (token.getContainerType() == ContainerType.APPLICATION_MASTER) {
      return "master";
    }
    return token.getExecutionType() == ExecutionType.OPPORTUNISTIC ? "opportunistic" : "task";
  }

  /** Gives its id, size and role. Decoding those is slow, and this is asked ten times a second. */
  synchronized String describe(long nowNanos) {
    Object current = container.getContainerTokenIdentifier();
    if (current != token || nowNanos - describedAt > REFRESH_NANOS) {
      token = current;
      describedAt = nowNanos;
      description = id + ':' + (container.getResource().getMemorySize() << 20) + ':'
          + (master ? "master" : roleOf(container));
    }
    return description;
  }
}
