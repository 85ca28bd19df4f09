package yarnshim;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts threads that do not keep the NodeManager from exiting. */
final class Threads {
  private static final Logger LOG = LoggerFactory.getLogger(Threads.class);

  private Threads() {}

  static void start(String name, Runnable task) {
    Thread thread = new Thread(task, "yarnshim " + name);
    thread.setDaemon(true);
    thread.start();
  }

  /** Repeats a task, which returns the milliseconds to pause for. After a failure, the pause is a second. */
  static void repeat(String name, LongSupplier task) {
    start(name, () -> {
      for (boolean failedBefore = false; ; ) {
        long millis = 1000;
        try {
          millis = task.getAsLong();
          failedBefore = false;
        } catch (RuntimeException | Error e) { // uncaught, an Error would halt the NodeManager
          if (!failedBefore) {
            LOG.warn("The thread \"yarnshim " + name + "\" failed, and will keep trying", e);
          }
          failedBefore = true;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
      }
    });
  }
}
