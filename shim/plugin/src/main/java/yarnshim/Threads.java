package yarnshim;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** Starts threads that do not keep the NodeManager from exiting. */
final class Threads {
  private Threads() {}

  static void start(String name, Runnable task) {
    Thread thread = new Thread(task, "yarnshim " + name);
    thread.setDaemon(true);
    thread.start();
  }

  /** Repeats a task, which returns the milliseconds to pause for. An exception would end that. */
  static void repeat(String name, LongSupplier task) {
    start(name, () -> {
      while (true) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(task.getAsLong()));
      }
    });
  }
}
